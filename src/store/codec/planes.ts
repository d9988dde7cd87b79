/**
 * Integers, each stored as `base` plus an offset of `width` bytes. The bytes start at `at`, in planes: the lowest byte
 * of every number, then the next byte of every number. Planes need no parsing, and the upper ones compress very well.
 */
interface Planes {
  count: number;
  base: number;
  width: number;
  at: number;
}

export type Integers = number[] | Planes;

/** Fewer numbers than this are shorter as a JSON list than as a `Planes` object. */
const MIN_COUNT_FOR_PLANES = 16;
/** Up to this size, the difference between two deltas is still exact as a double. */
export const MAX_PACKABLE = 2 ** 50;

export const isPackable = (value: unknown): value is number =>
  typeof value === 'number' && Number.isInteger(value) && Math.abs(value) <= MAX_PACKABLE;

/** Gathers the planes of all of a block's columns. */
export class PlaneWriter {
  readonly pieces: Uint8Array[] = [];
  #length = 0;

  pack(numbers: Float64Array, count: number): Integers {
    if (count < MIN_COUNT_FOR_PLANES) return Array.from({ length: count }, (_, row) => numbers[row] ?? 0);
    let base = Infinity;
    let top = -Infinity;
    for (let row = 0; row < count; row++) {
      const number = numbers[row] ?? 0;
      if (number < base) base = number;
      if (number > top) top = number;
    }
    let width = 0;
    while (256 ** width <= top - base) width++;

    const bytes = Buffer.allocUnsafe(width * count);
    for (let start = 0, scale = 1; start < bytes.length; start += count, scale /= 256) {
      // Assigning to a byte drops the fraction and all but the lowest eight bits.
      for (let row = 0; row < count; row++) bytes[start + row] = ((numbers[row] ?? 0) - base) * scale;
    }
    const at = this.#length;
    this.pieces.push(bytes);
    this.#length += bytes.length;
    return { count, base, width, at };
  }
}

/** Reads numbers straight from their planes, without copying. */
export class PlaneReader {
  readonly length: number;
  readonly #bytes: Uint8Array;
  readonly #base: number;
  /** Where the highest plane begins. */
  readonly #top: number;
  readonly #bottom: number;

  constructor({ count, base, width, at }: Planes, bytes: Uint8Array) {
    this.#bytes = bytes;
    this.length = count;
    this.#base = base;
    this.#top = at + (width - 1) * count;
    this.#bottom = at;
  }

  at(row: number): number {
    let number = 0;
    for (let plane = this.#top; plane >= this.#bottom; plane -= this.length) {
      number = number * 256 + (this.#bytes[plane + row] ?? 0);
    }
    return this.#base + number;
  }
}
