import { setImmediate } from 'node:timers/promises';
import { AfterlogError } from '../../common/errors.js';

const SLICE_MS = { min: 1, max: 10 };
/** A pushed event needs a few event loop turns to reach a waiting reader, and idle turns are nearly free. */
const PAUSE = { turns: 3, enoughMs: 12 };
/** A slice lasts this fraction of the pause before it, so that a flood of events cannot starve the long task. */
const SLICE_FRACTION = 0.1;

/** Returns a function to await between the steps of a long task. It yields to the event loop every 1 to 10 ms. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS.min;
  return async () => {
    const pausedAt = performance.now();
    if (pausedAt < sliceEnd) return;
    let pausedMs = 0;
    for (let turn = 0; turn < PAUSE.turns && pausedMs < PAUSE.enoughMs; turn++) {
      await setImmediate();
      pausedMs = performance.now() - pausedAt;
    }
    if (signal?.aborted) throw new AfterlogError('cancelled', 'The call was cancelled.');
    sliceEnd = performance.now() + Math.min(SLICE_MS.max, Math.max(SLICE_MS.min, SLICE_FRACTION * pausedMs));
  };
}
