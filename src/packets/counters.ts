import type { Endian } from './fields.js';

const MIN_RISES = 2;

/** The hypothesis that some bytes hold a rising counter, tested against each packet in turn. */
export class CounterGuess {
  readonly offset: number;
  readonly width: number;
  readonly endian: Endian;
  first: number | undefined;
  last = 0;
  #firstStep: number | undefined;
  #steady = true;
  #wrapped = false;
  #rises = 0;

  constructor(offset: number, width: number, endian: Endian) {
    this.offset = offset;
    this.width = width;
    this.endian = endian;
  }

  static allAt(offset: number): CounterGuess[] {
    const wide = [2, 4].flatMap((width) => [
      new CounterGuess(offset, width, 'little'),
      new CounterGuess(offset, width, 'big'),
    ]);
    return [new CounterGuess(offset, 1, 'little'), ...wide];
  }

  /** Returns whether the guess still holds. A decrease is accepted as wraparound only if the step is constant. */
  add(bytes: Buffer): boolean {
    const { offset, width } = this;
    if (offset + width > bytes.length) return true;
    const value = this.endian === 'little' ? bytes.readUIntLE(offset, width) : bytes.readUIntBE(offset, width);
    if (this.first !== undefined) {
      const step = value >= this.last ? value - this.last : value - this.last + 256 ** width;
      this.#firstStep ??= step;
      this.#steady &&= step === this.#firstStep;
      this.#wrapped ||= value < this.last;
      if (value > this.last) this.#rises++;
    }
    this.first ??= value;
    this.last = value;
    return this.#steady || !this.#wrapped;
  }

  get hasWrapped(): boolean {
    return this.#wrapped;
  }

  get isCounter(): boolean {
    // What wraps with a step of a quarter of its range or more is really a countdown, or the end of a wider number.
    return this.#rises >= MIN_RISES && !(this.#wrapped && (this.#firstStep ?? 0) >= 256 ** this.width / 4);
  }

  /** Whether the other byte order explains the bytes more simply: a u16 that falls by 250 rises by 1,535 when reversed. */
  get fallsLessReversed(): boolean {
    const reversed = (value: number) => {
      const bytes = Buffer.alloc(this.width);
      bytes.writeUIntLE(value, 0, this.width);
      return bytes.readUIntBE(0, this.width);
    };
    const { first = 0, last } = this;
    const fall = reversed(first) - reversed(last);
    return fall > 0 && fall < last - first;
  }

  /** The step between any two packets in a row, if it is always the same. */
  get step(): number | undefined {
    return this.#steady ? this.#firstStep : undefined;
  }

  /** The counter's byte offsets, least significant first. */
  get byteOffsets(): number[] {
    const offsets = Array.from({ length: this.width }, (_, index) => this.offset + index);
    return this.endian === 'little' ? offsets : offsets.reverse();
  }

  /** Sorts the simplest explanation first. Guesses can overlap, since the high half of a counter also rises. */
  static compare(a: CounterGuess, b: CounterGuess): number {
    const [left, right] = [a.#rank(), b.#rank()];
    return left.map((value, index) => value - (right[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
  }

  #rank(): number[] {
    const aligned = this.width > 1 && this.offset % this.width === 0;
    const steadiness = this.#steady ? Number(this.#wrapped) : 2;
    const wrappedWidth = this.#wrapped ? -this.width : 0;
    const step = this.step ?? -this.#rises;
    return [steadiness, wrappedWidth, step, Number(!aligned), -this.width, Number(this.endian === 'big')];
  }
}
