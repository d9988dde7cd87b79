@echo off
rem The folder's name may hold brackets, ampersands, percent signs and exclamation marks. So it is used only in quotes,
rem and never with CALL, in a bracketed block or with delayed expansion.
setlocal DisableDelayedExpansion
"%~dp0app\node.exe" "%~dp0app\dist\cli\main.js" %*
