import { createReadStream } from 'node:fs';
import { appendFile, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { remove } from '../../common/files.js';
import type { Bytes } from '../../formats/peek.js';
import { PIECE_BYTES } from '../../formats/unwrap.js';

/** Lets a stream be read more than once, by copying what the first pass reads to a temporary file. */
export class Spool {
  readonly #input: AsyncIterator<Buffer>;
  #folder: string | undefined;
  /** A read error is held until the end of the second pass, so that the bytes before it can still be stored. */
  #failure: unknown;

  constructor(input: Bytes) {
    this.#input = input[Symbol.asyncIterator]();
  }

  /** Starts from the first byte each time, and may be left early. */
  async *firstPass(): Bytes {
    yield* this.#copied(0);
    for (let piece = await this.#next(); piece; piece = await this.#next()) {
      this.#folder ??= await mkdtemp(join(tmpdir(), 'afterlog-'));
      await appendFile(join(this.#folder, 'spool'), piece);
      yield piece;
    }
  }

  /** `start` must lie within the bytes that the first pass read. */
  async *secondPass(start: number): Bytes {
    yield* this.#copied(start);
    for (let piece = await this.#next(); piece; piece = await this.#next()) yield piece;
    if (this.#failure) throw this.#failure;
  }

  /** Copies all of the input, and returns the path of the copy. */
  async toFile(): Promise<string> {
    for await (const _ of this.firstPass());
    if (this.#failure) throw this.#failure;
    return join(this.#folder ?? '', 'spool');
  }

  async dispose(): Promise<void> {
    if (this.#folder) await remove(this.#folder, { recursive: true });
  }

  async *#copied(start: number): Bytes {
    if (this.#folder) yield* createReadStream(join(this.#folder, 'spool'), { start, highWaterMark: PIECE_BYTES });
  }

  async #next(): Promise<Buffer | undefined> {
    try {
      const next = await this.#input.next();
      return next.done ? undefined : next.value;
    } catch (error) {
      this.#failure = error;
      return undefined;
    }
  }
}
