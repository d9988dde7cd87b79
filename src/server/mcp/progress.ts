import type { Progress } from '@modelcontextprotocol/sdk/types.js';
import type { CallContext } from '../../tools/tool.js';

const INTERVAL_MS = 2000;

/**
 * Reports progress while `work` runs. MCP requires progress to rise with every report, even during a wait, so the value
 * is the elapsed time in ms, and the total is the duration estimated from the fraction done so far.
 */
export async function withProgress<Result>(
  report: (progress: Progress) => void,
  work: (progress: CallContext['progress']) => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  let fractionDone = 0;
  const timer = setInterval(() => {
    const elapsedMs = Math.round(performance.now() - startedAt);
    report({ progress: elapsedMs, ...(fractionDone > 0 && { total: Math.round(elapsedMs / fractionDone) }) });
  }, INTERVAL_MS);
  try {
    return await work((done, total) => {
      fractionDone = total ? Math.min(1, done / total) : 0;
    });
  } finally {
    clearInterval(timer);
  }
}
