import { setTimeout } from 'node:timers/promises';
import { KiB } from '../events/limits.js';

const GATHERED_BYTES = 512 * KiB;
const PATIENCE_MS = 20;

/**
 * Joins pieces that come close together, so that a large file takes few commits while a live pipe is not held up.
 * What came before a failure is handed on first.
 */
export async function* gather(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const input = bytes[Symbol.asyncIterator]();
  let next = input.next();
  try {
    for (let first = await next; !first.done; first = await next) {
      const pieces = [first.value];
      const patience = setTimeout(PATIENCE_MS, undefined);
      for (let size = first.value.length; ; size += pieces.at(-1)?.length ?? 0) {
        next = input.next();
        // A failure is met again, and thrown, by the outer loop.
        const settled = next.catch(() => undefined);
        const step = size < GATHERED_BYTES ? await Promise.race([settled, patience]) : undefined;
        if (!step || step.done) break;
        pieces.push(step.value);
      }
      yield Buffer.concat(pieces);
    }
  } finally {
    // Not awaited: a pipe that has gone quiet would never answer.
    input.return?.().catch(() => {});
  }
}
