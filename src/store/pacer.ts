import { setImmediate } from 'node:timers/promises';
import { AfterlogError } from '../events/errors.js';

const SLICE_MS = 1;

/** Call the result between the steps of long work. Every millisecond it lets ingest and waiters run. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEnd) return;
    await setImmediate();
    if (signal?.aborted) throw new AfterlogError('cancelled', 'The call was cancelled.');
    sliceEnd = performance.now() + SLICE_MS;
  };
}
