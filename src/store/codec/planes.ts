import type { Codes } from '../../query/columns.js';
import type { BlockContent, Integers, Planes } from './layout.js';

/** Up to this size, the difference between two deltas is still exact as a double. */
export const MAX_PACKABLE = 2 ** 50;

export function rangeOf(numbers: Float64Array): [min: number, max: number] {
  let [min, max] = [Infinity, -Infinity];
  for (let row = 0; row < numbers.length; row++) {
    const number = numbers[row] ?? 0;
    if (number < min) min = number;
    if (number > max) max = number;
  }
  return [min, max];
}

/** Adds the planes to `pieces`. */
export function packIntegers(numbers: Float64Array, pieces: Uint8Array[], [base, top] = rangeOf(numbers)): Planes {
  const [count, at] = [numbers.length, pieces.length];
  for (let unit = 1; unit <= top - base; unit *= 256) {
    const [plane, scale] = [Buffer.allocUnsafe(count), 1 / unit];
    // Assigning to a byte drops the fraction and all but the lowest eight bits.
    for (let row = 0; row < count; row++) plane[row] = ((numbers[row] ?? 0) - base) * scale;
    pieces.push(plane);
  }
  return { count, base, width: pieces.length - at, at };
}

/** The eight bytes of each double, as planes. Node runs on no big-endian machine that a game does. */
export function packDoubles(numbers: Float64Array, pieces: Uint8Array[]): Planes {
  const [count, at] = [numbers.length, pieces.length];
  const bytes = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);
  for (let nth = 0; nth < 8; nth++) {
    const plane = Buffer.allocUnsafe(count);
    for (let row = 0; row < count; row++) plane[row] = bytes[8 * row + nth] ?? 0;
    pieces.push(plane);
  }
  return { count, base: 0, width: 8, at };
}

export function unpackIntegers(integers: Integers, content: BlockContent): Float64Array {
  if (Array.isArray(integers)) return Float64Array.from(integers);
  const { count, base, width } = integers;
  const numbers = new Float64Array(count).fill(base);
  for (let nth = 0, unit = 1; nth < width; nth++, unit *= 256) {
    const plane = content.plane(integers, nth);
    for (let row = 0; row < count; row++) numbers[row] = (numbers[row] ?? 0) + (plane[row] ?? 0) * unit;
  }
  return numbers;
}

export function unpackCodes(codes: Integers, content: BlockContent): Codes {
  const isOnePlane = !Array.isArray(codes) && codes.width === 1 && codes.base === 0;
  if (!isOnePlane) return new Uint32Array(unpackIntegers(codes, content));
  const { buffer, byteOffset } = content.plane(codes, 0);
  return new Uint8Array(buffer, byteOffset, codes.count);
}

export function unpackDoubles(planes: Planes, content: BlockContent): Float64Array {
  const bytes = new Uint8Array(8 * planes.count);
  for (let nth = 0; nth < 8; nth++) {
    const plane = content.plane(planes, nth);
    for (let row = 0; row < planes.count; row++) bytes[8 * row + nth] = plane[row] ?? 0;
  }
  return new Float64Array(bytes.buffer);
}
