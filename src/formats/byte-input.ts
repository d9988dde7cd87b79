import { AfterlogError } from '../common/errors.js';

/**
 * A parser reads as if the whole input were there. Where it is not, the parser yields `undefined` and is resumed
 * when more has come; whatever else it yields is its output.
 */
export type Parser<Output, Result = void> = Generator<Output | undefined, Result, void>;

/** The input ended inside a record. What came before it is good. */
export class CutShort extends AfterlogError {
  constructor(message: string) {
    super('malformed_input', message);
  }
}

/** Bytes that arrive in pieces of any size. Memory is only ever taken for bytes that have arrived. */
export class ByteInput {
  /** Of the next byte to be taken. */
  offset = 0;
  #joined: Buffer = Buffer.alloc(0);
  #at = 0;
  #pieces: Buffer[] = [];
  #available = 0;
  #ended = false;
  #recordOffset = 0;

  append(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#available += piece.length;
  }

  end(): void {
    this.#ended = true;
  }

  /** Waits for `length` bytes. False if the input ends first. */
  *has(length: number): Parser<never, boolean> {
    while (this.#available < length && !this.#ended) yield;
    return this.#available >= length;
  }

  /** Whether another record follows. Its offset is kept for messages. */
  *nextRecord(): Parser<never, boolean> {
    this.#recordOffset = this.offset;
    return this.#available > 0 || (yield* this.has(1));
  }

  *take(length: number): Parser<never, Buffer> {
    if (this.#available < length && !(yield* this.has(length))) {
      const end = this.offset + this.#available;
      throw new CutShort(`The input ends at byte ${end}, inside the record that starts at byte ${this.#recordOffset}.`);
    }
    const bytes = this.peek(length);
    this.#at += length;
    this.#available -= length;
    this.offset += length;
    return bytes;
  }

  /** Takes what has come, at least one byte and at most `limit`. */
  *takeSome(limit: number): Parser<never, Buffer> {
    yield* this.has(1);
    return yield* this.take(Math.max(1, Math.min(limit, this.#available)));
  }

  *skip(length: number): Parser<never> {
    for (let left = length; left > 0; ) left -= (yield* this.takeSome(left)).length;
  }

  /** The next bytes, as far as they have come, without taking them. */
  peek(length = this.#available): Buffer {
    if (this.#joined.length - this.#at < length) {
      const rest = this.#joined.subarray(this.#at);
      const only = rest.length === 0 && this.#pieces.length === 1 ? this.#pieces[0] : undefined;
      this.#joined = only ?? Buffer.concat([rest, ...this.#pieces]);
      this.#at = 0;
      this.#pieces = [];
    }
    return this.#joined.subarray(this.#at, this.#at + length);
  }

  malformed(reason: string): AfterlogError {
    return new AfterlogError(
      'malformed_input',
      `The record at byte ${this.#recordOffset} ${reason}. The file is damaged from there on; what came before is kept.`,
    );
  }
}

/** Runs a parser on the pieces pushed to it. Each call's output must be read to its end before the next call. */
export class Feed<Output> {
  readonly #input = new ByteInput();
  readonly #parser: Parser<Output>;

  constructor(parse: (input: ByteInput) => Parser<Output>) {
    this.#parser = parse(this.#input);
  }

  push(piece: Buffer): Iterable<Output> {
    this.#input.append(piece);
    return this.#run();
  }

  end(): Iterable<Output> {
    this.#input.end();
    return this.#run();
  }

  *#run(): Generator<Output> {
    for (let step = this.#parser.next(); !step.done && step.value !== undefined; step = this.#parser.next()) {
      yield step.value;
    }
  }
}
