import { toHex } from './bytes.js';
import { CounterGuess } from './counters.js';
import type { Endian } from './fields.js';

export type OffsetSpan = {
  offset: number;
  length: number;
  /** The number of packets long enough to include this span. Omitted if all are. */
  packets?: number;
} & (
  | { kind: 'constant'; hex: string }
  /** `distinct` is the most values that any one of its bytes took. */
  | { kind: 'varies'; distinct: number; examples: string[] }
  | { kind: 'counter'; type: string; endian: Endian; first?: number; last: number; step?: number }
);

const MAX_SAMPLES = 32;
const MAX_EXAMPLES = 3;
/** Spans of varying bytes are split at multiples of this, where fields tend to start. */
const WORD_BYTES = 4;

/** Classifies each offset as constant, varying or a counter, over packets of one kind added in arrival order. */
export class OffsetProfile {
  #packets = 0;
  readonly #values: Set<number>[] = [];
  readonly #reached: number[] = [];
  /** Packets that had a new value at some offset, kept as a source of examples. */
  readonly #samples: Buffer[] = [];
  /** By offset, once its byte has changed: whether it has only ever fallen. */
  readonly #falls = new Map<number, boolean>();
  readonly #last: number[] = [];
  #guesses: CounterGuess[] = [];

  add(bytes: Buffer): void {
    for (let offset = this.#values.length; offset < bytes.length; offset++) {
      this.#values.push(new Set());
      this.#guesses.push(...CounterGuess.allAt(offset));
    }
    let isSample = false;
    for (const [offset, byte] of bytes.entries()) {
      const values = this.#values[offset];
      this.#reached[offset] = (this.#reached[offset] ?? 0) + 1;
      const last = this.#last[offset] ?? byte;
      if (byte !== last) this.#falls.set(offset, byte < last && this.#falls.get(offset) !== false);
      this.#last[offset] = byte;
      if (!values || values.has(byte)) continue;
      values.add(byte);
      isSample ||= values.size <= 2 || (values.size <= MAX_EXAMPLES && this.#samples.length < MAX_SAMPLES);
    }
    if (isSample) this.#samples.push(Buffer.from(bytes));
    this.#guesses = this.#guesses.filter((guess) => guess.add(bytes));
    this.#packets++;
  }

  /** Returns spans that cover every offset once, in order. */
  spans(): OffsetSpan[] {
    const counters = this.#counters();
    const spans: OffsetSpan[] = [];
    for (let offset = 0; offset < this.#values.length; offset += spans.at(-1)?.length ?? 1) {
      const counter = counters.get(offset);
      const span = counter ? counterSpan(counter) : this.#plainSpan(offset, counters);
      const packets = this.#reached[offset];
      spans.push(packets === this.#packets ? span : { ...span, packets });
    }
    return spans;
  }

  #distinct(offset: number): number {
    return this.#values[offset]?.size ?? 0;
  }

  /** A counter's lowest byte must vary. Its constant high bytes must be zero, unless its upper half varies too. */
  #isPlausible(guess: CounterGuess): boolean {
    const { byteOffsets } = guess;
    const highestMoving = byteOffsets.findLastIndex((offset) => this.#distinct(offset) > 1);
    const above = byteOffsets.slice(highestMoving + 1);
    const padded = above.every((offset) => this.#values[offset]?.has(0));
    const isWhole = padded || highestMoving >= guess.width / 2;
    const [lowest = 0] = byteOffsets;
    const isFalling = this.#isEndOfFalling(guess) || (this.#falls.get(lowest) === true && guess.fallsLessReversed);
    return guess.isCounter && this.#distinct(lowest) > 1 && isWhole && !isFalling;
  }

  /** The low end of a number that falls by 130 seems to rise by 126 and wrap. The byte above it gives that away. */
  #isEndOfFalling({ hasWrapped, width, offset, endian, step = 1 }: CounterGuess): boolean {
    const above = width === 1 ? [offset - 1, offset + 1] : [endian === 'little' ? offset + width : offset - 1];
    return step > 1 && (hasWrapped || width === 1) && above.some((at) => this.#falls.get(at) === true);
  }

  #counters(): Map<number, CounterGuess> {
    const counters = new Map<number, CounterGuess>();
    const taken = new Set<number>();
    for (const guess of this.#guesses.filter((guess) => this.#isPlausible(guess)).sort(CounterGuess.compare)) {
      if (guess.byteOffsets.some((offset) => taken.has(offset))) continue;
      for (const offset of guess.byteOffsets) taken.add(offset);
      counters.set(guess.offset, guess);
    }
    return counters;
  }

  #plainSpan(offset: number, counters: Map<number, CounterGuess>): OffsetSpan {
    const constant = this.#distinct(offset) === 1;
    const continues = (at: number) =>
      this.#reached[at] === this.#reached[offset] &&
      !counters.has(at) &&
      (constant ? this.#distinct(at) === 1 : this.#distinct(at) > 1 && at % WORD_BYTES !== 0);
    let end = offset + 1;
    while (continues(end)) end++;
    const length = end - offset;
    const seen = this.#samples
      .filter((sample) => sample.length >= end)
      .map((sample) => toHex(sample.subarray(offset, end)));
    if (constant) return { offset, length, kind: 'constant', hex: seen[0] ?? '' };
    const distinct = Math.max(...this.#values.slice(offset, end).map((values) => values.size));
    return { offset, length, kind: 'varies', distinct, examples: [...new Set(seen)].slice(0, MAX_EXAMPLES) };
  }
}

function counterSpan({ offset, width, endian, first, last, step }: CounterGuess): OffsetSpan {
  return { offset, length: width, kind: 'counter', type: `u${width * 8}`, endian, first, last, step };
}
