import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MiB } from './limits.js';

/** Ordinary recording stays well below this. */
const LARGE_HEAP_BYTES = 128 * MiB;

/**
 * Call this before a task that takes much memory. V8 collects in the background, and on a busy machine so late that
 * the garbage of the previous such task would add to this one's peak.
 */
export function collectLargeGarbage(): void {
  if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
  // Node offers no other way to collect without a flag on its command line.
  setFlagsFromString('--expose-gc');
  runInNewContext('globalThis.gc?.()');
}
