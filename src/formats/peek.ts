export type Bytes = AsyncIterable<Buffer>;

export interface Peeked {
  head: Buffer;
  /** Whether `head` is all that there is. */
  ended: boolean;
  /** The whole input, `head` included. */
  bytes: Bytes;
}

/** Reads just enough of an input to satisfy `isEnough`, so that a live stream is not kept waiting. */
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
