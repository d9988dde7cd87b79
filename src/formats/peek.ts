import { AfterlogError } from '../common/errors.js';

export type Bytes = AsyncIterable<Buffer>;

export interface Peeked {
  head: Buffer;
  /** Whether the input ended, so that `head` is all of it. */
  ended: boolean;
  /** The whole input, `head` included. */
  bytes: Bytes;
}

/** Reads only until `isEnough` is satisfied, so that a live stream does not block waiting for more. */
export async function peek(input: Bytes, isEnough: (head: Buffer) => boolean): Promise<Peeked> {
  const iterator = input[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let ended = false;
  while (!ended && !isEnough(head)) {
    const next = await iterator.next();
    if (next.done) ended = true;
    else head = Buffer.concat([head, next.value]);
  }
  async function* whole() {
    if (head.length > 0) yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, ended, bytes: whole() };
}

/** Buffers a document that must be validated whole. Throws `tooLarge` as soon as it exceeds `maxBytes`. */
export async function bufferWhole(bytes: Bytes, maxBytes: number, tooLarge: string): Promise<Buffer[]> {
  const pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of bytes) {
    length += piece.length;
    if (length > maxBytes) throw new AfterlogError('limit_exceeded', tooLarge);
    pieces.push(piece);
  }
  return pieces;
}
