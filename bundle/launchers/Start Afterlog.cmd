@echo off
setlocal DisableDelayedExpansion
title Afterlog
if not exist "%~dp0app\node.exe" goto packed
echo Afterlog records while its window is open.
"%~dp0app\node.exe" "%~dp0app\dist\cli\main.js" serve --open %*
if %errorlevel% equ 0 exit /b 0
goto failed

:packed
echo Unpack the whole zip first: right-click it and choose Extract All.

:failed
rem The window would close before the reason could be read.
pause
exit /b 1
