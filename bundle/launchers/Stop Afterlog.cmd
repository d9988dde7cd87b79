@echo off
setlocal DisableDelayedExpansion
title Afterlog
"%~dp0app\node.exe" "%~dp0app\dist\cli\main.js" stop %*
if %errorlevel% equ 0 exit /b 0
pause
exit /b 1
