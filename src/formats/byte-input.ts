import { AfterlogError } from '../common/errors.js';
import { malformedInput } from './format.js';

/**
 * A generator that parses input as it arrives. It yields `undefined` when it needs more bytes, and is resumed once they
 * have come. Any other value that it yields is output.
 */
export type Parser<Output, Result = void> = Generator<Output | undefined, Result, void>;

/** The input ended in the middle of a record. The records before it are valid. */
export class TruncatedInput extends AfterlogError {
  constructor(message: string) {
    super('malformed_input', message);
  }
}

/** Buffers input for a parser. Only bytes that have arrived take memory, whatever length a record claims. */
export class ByteInput {
  /** The offset in the input of the next byte to be taken. */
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

  /** Waits until `length` bytes are available. Returns false if the input ends first. */
  *has(length: number): Parser<never, boolean> {
    while (this.#available < length && !this.#ended) yield;
    return this.#available >= length;
  }

  /** Returns whether another record follows, and remembers its offset for error messages. */
  *nextRecord(): Parser<never, boolean> {
    this.#recordOffset = this.offset;
    return this.#available > 0 || (yield* this.has(1));
  }

  *take(length: number): Parser<never, Buffer> {
    if (this.#available < length && !(yield* this.has(length))) {
      const end = this.offset + this.#available;
      throw new TruncatedInput(
        `The input ends at byte ${end}, inside the record that starts at byte ${this.#recordOffset}.`,
      );
    }
    const bytes = this.peek(length);
    this.#at += length;
    this.#available -= length;
    this.offset += length;
    return bytes;
  }

  /** Takes the bytes that are available: at least one and at most `limit`. */
  *takeSome(limit: number): Parser<never, Buffer> {
    yield* this.has(1);
    return yield* this.take(Math.max(1, Math.min(limit, this.#available)));
  }

  *skip(length: number): Parser<never> {
    for (let left = length; left > 0; ) left -= (yield* this.takeSome(left)).length;
  }

  /** Returns up to `length` of the available bytes without consuming them. */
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
    return malformedInput(
      `The record at byte ${this.#recordOffset} ${reason}. The file is damaged from there on; what came before is kept.`,
    );
  }
}

/** Runs a parser on the pieces pushed to it. Each call's output must be read to its end before the next call. */
export class PushParser<Output> {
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
