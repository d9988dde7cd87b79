/** Aborts on the first request to stop, so that the command can stop cleanly. Later ones are the same request. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // SIGHUP is a terminal that closes, also on Windows, where SIGBREAK is Ctrl+Break.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const)
    process.on(signal, () => controller.abort());
  return controller.signal;
}
