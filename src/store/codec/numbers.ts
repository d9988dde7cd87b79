// Columns of numbers: as integers or their deltas, after scaling away a few decimals, or else as doubles.
import type { BlockContent, PackedNumbers } from './layout.js';
import { MAX_PACKABLE, packDoubles, packIntegers, rangeOf, unpackDoubles, unpackIntegers } from './planes.js';

const MAX_SCALE = 1e9;
const SAMPLE = 64;

/** The lowest power of ten that makes every number whole, and from which dividing gives it back exactly. */
function scaleOf(numbers: Float64Array, largest: number): number | undefined {
  let scale = 1;
  for (let row = 0; row < numbers.length && scale <= MAX_SCALE; row++) {
    const number = numbers[row] ?? 0;
    if (Math.floor(number) === number) continue;
    while (scale <= MAX_SCALE && Math.round(number * scale) / scale !== number) scale *= 10;
  }
  return scale <= MAX_SCALE && largest * scale <= MAX_PACKABLE ? scale : undefined;
}

/** Whether most numbers are close to their predecessor, as ids, times and hit points are, so that deltas are small. */
export function suitsDeltas(numbers: Float64Array): boolean {
  const sampled = Math.min(SAMPLE, numbers.length >> 1);
  let near = 0;
  for (let row = 1; row <= sampled; row++) {
    const number = numbers[row] ?? 0;
    const toArbitrary = Math.abs(number - (numbers[numbers.length - row] ?? 0));
    if (4 * Math.abs(number - (numbers[row - 1] ?? 0)) < toArbitrary) near++;
  }
  return 2 * near > sampled;
}

/** Overwrites `numbers`. */
export function packNumbers(numbers: Float64Array, pieces: Uint8Array[]): PackedNumbers {
  const range = rangeOf(numbers);
  const scale = scaleOf(numbers, Math.max(-range[0], range[1]));
  if (scale === undefined) return { doubles: packDoubles(numbers, pieces), range };
  if (scale > 1) for (let row = 0; row < numbers.length; row++) numbers[row] = Math.round((numbers[row] ?? 0) * scale);
  const facts = { scale: scale > 1 ? scale : undefined, range };
  if (!suitsDeltas(numbers))
    return { integers: packIntegers(numbers, pieces, scale > 1 ? undefined : range), ...facts };

  for (let row = numbers.length - 1; row > 0; row--) numbers[row] = (numbers[row] ?? 0) - (numbers[row - 1] ?? 0);
  // Make the first delta equal the second, so that evenly spaced numbers need no bytes at all.
  const step = numbers[1] ?? 0;
  const from = (numbers[0] ?? 0) - step;
  numbers[0] = step;
  return { from, deltas: packIntegers(numbers, pieces), ...facts };
}

export function unpackNumbers(packed: PackedNumbers, content: BlockContent): Float64Array {
  if ('doubles' in packed) return unpackDoubles(packed.doubles, content);
  const numbers = unpackIntegers('integers' in packed ? packed.integers : packed.deltas, content);
  if ('deltas' in packed) {
    for (let row = 0, sum = packed.from ?? 0; row < numbers.length; row++) {
      sum += numbers[row] ?? 0;
      numbers[row] = sum;
    }
  }
  const { scale } = packed;
  if (scale) for (let row = 0; row < numbers.length; row++) numbers[row] = (numbers[row] ?? 0) / scale;
  return numbers;
}
