import type { Progress } from '@modelcontextprotocol/sdk/types.js';
import type { CallContext } from '../../tools/tool.js';

const INTERVAL_MS = 2000;

/**
 * Reports on `work` while it runs. Progress must rise even while a call is parked, so it is the time taken in ms, and the
 * total is the time that the work should take at its pace so far.
 */
export async function withProgress<Result>(
  report: (progress: Progress) => void,
  work: (progress: CallContext['progress']) => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  let share = 0;
  const timer = setInterval(() => {
    const elapsedMs = Math.round(performance.now() - startedAt);
    report({ progress: elapsedMs, ...(share > 0 && { total: Math.round(elapsedMs / share) }) });
  }, INTERVAL_MS);
  try {
    return await work((done, total) => {
      share = total ? Math.min(1, done / total) : 0;
    });
  } finally {
    clearInterval(timer);
  }
}
