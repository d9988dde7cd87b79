import { type Endian, toHex } from './bytes.js';
import { CounterGuess } from './counters.js';

export type Span = {
  offset: number;
  length: number;
  /** How many packets reach this far, if not all do. */
  packets?: number;
} & (
  | { kind: 'constant'; hex: string }
  /** `distinct` is the most values that any one of its bytes took. */
  | { kind: 'varies'; distinct: number; examples: string[] }
  | { kind: 'counter'; type: string; endian: Endian; first?: number; last: number; step?: number }
);

const MAX_SAMPLES = 32;
const MAX_EXAMPLES = 3;
/** Varying bytes are cut at multiples of this, where fields tend to start. */
const WORD_BYTES = 4;

/** What each offset does over many packets of one kind, taken in the order that they came. */
export class OffsetProfile {
  #packets = 0;
  readonly #values: Set<number>[] = [];
  readonly #reached: number[] = [];
  /** Packets that showed a value not seen before. */
  readonly #samples: Buffer[] = [];
  #guesses: CounterGuess[] = [];

  add(bytes: Buffer): void {
    for (let offset = this.#values.length; offset < bytes.length; offset++) {
      this.#values.push(new Set());
      this.#guesses.push(...CounterGuess.allAt(offset));
    }
    let telling = false;
    for (const [offset, byte] of bytes.entries()) {
      const values = this.#values[offset];
      this.#reached[offset] = (this.#reached[offset] ?? 0) + 1;
      if (!values || values.has(byte)) continue;
      values.add(byte);
      telling ||= values.size <= 2 || (values.size <= MAX_EXAMPLES && this.#samples.length < MAX_SAMPLES);
    }
    if (telling) this.#samples.push(Buffer.from(bytes));
    this.#guesses = this.#guesses.filter((guess) => guess.add(bytes));
    this.#packets++;
  }

  /** Covers every offset once, in order. */
  spans(): Span[] {
    const counters = this.#counters();
    const spans: Span[] = [];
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

  /** A counter's lowest byte moves. A higher byte that stays put is taken as part of it only if it is zero or lies below one that moves. */
  #isPlausible(guess: CounterGuess): boolean {
    const { byteOffsets } = guess;
    const highestMoving = byteOffsets.findLastIndex((offset) => this.#distinct(offset) > 1);
    const above = byteOffsets.slice(highestMoving + 1);
    const padded = above.every((offset) => this.#values[offset]?.has(0));
    return guess.counts && this.#distinct(byteOffsets[0] ?? 0) > 1 && (padded || highestMoving >= guess.width / 2);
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

  #plainSpan(offset: number, counters: Map<number, CounterGuess>): Span {
    const constant = this.#distinct(offset) === 1;
    const goesOn = (at: number) =>
      this.#reached[at] === this.#reached[offset] &&
      !counters.has(at) &&
      (constant ? this.#distinct(at) === 1 : this.#distinct(at) > 1 && at % WORD_BYTES !== 0);
    let end = offset + 1;
    while (goesOn(end)) end++;
    const length = end - offset;
    const seen = this.#samples
      .filter((sample) => sample.length >= end)
      .map((sample) => toHex(sample.subarray(offset, end)));
    if (constant) return { offset, length, kind: 'constant', hex: seen[0] ?? '' };
    const distinct = Math.max(...this.#values.slice(offset, end).map((values) => values.size));
    return { offset, length, kind: 'varies', distinct, examples: [...new Set(seen)].slice(0, MAX_EXAMPLES) };
  }
}

function counterSpan({ offset, width, endian, first, last, step }: CounterGuess): Span {
  return { offset, length: width, kind: 'counter', type: `u${width * 8}`, endian, first, last, step };
}
