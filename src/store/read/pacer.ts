import { setImmediate } from 'node:timers/promises';
import { AfterlogError } from '../../common/errors.js';

const SLICE_MS = { least: 1, most: 10 };
/** An event takes a few turns from its push to its waiter, and an idle turn costs next to nothing. */
const PAUSE = { turns: 3, enoughMs: 12 };
/** Of the time given to others, so that a flood of events cannot starve the work. */
const SHARE = 0.1;

/** Call the result between the steps of long work. Every millisecond or so it lets ingest and waiters run. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS.least;
  return async () => {
    const pausedAt = performance.now();
    if (pausedAt < sliceEnd) return;
    let pausedMs = 0;
    for (let turn = 0; turn < PAUSE.turns && pausedMs < PAUSE.enoughMs; turn++) {
      await setImmediate();
      pausedMs = performance.now() - pausedAt;
    }
    if (signal?.aborted) throw new AfterlogError('cancelled', 'The call was cancelled.');
    sliceEnd = performance.now() + Math.min(SLICE_MS.most, Math.max(SLICE_MS.least, SHARE * pausedMs));
  };
}
