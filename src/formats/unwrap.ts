import { createGunzip } from 'node:zlib';
import { AfterlogError, messageOf } from '../common/errors.js';
import { KiB, MiB } from '../common/limits.js';
import { type Bytes, peek } from './peek.js';
import { unzstd } from './zstd.js';

/** Input is decoded and committed in pieces of this size, each a few milliseconds' work. */
export const PIECE_BYTES = 64 * KiB;
const MAGIC_BYTES = 4;
/** Real logs shrink 10 to 50 times; a bomb, about 1,000 times. */
const MAX_EXPANSION = 500;
const ALWAYS_ALLOWED_BYTES = 64 * MiB;

/** Fed piece by piece: a stream pipeline would drop what it had already inflated when the input turns out to be cut. */
async function* gunzip(bytes: Bytes): Bytes {
  const output: Buffer[] = [];
  const stream = createGunzip({ chunkSize: PIECE_BYTES }).on('data', (piece: Buffer) => output.push(piece));
  const outcome = new Promise<Error | undefined>((resolve) => stream.on('error', resolve).on('end', resolve));
  for await (const piece of bytes) {
    // A write that fails is never called back.
    await new Promise((resolve) => stream.removeAllListeners('close').on('close', resolve).write(piece, resolve));
    yield* output.splice(0);
    if (stream.destroyed) break;
  }
  stream.end();
  const error = await outcome;
  yield* output;
  if (error) throw new AfterlogError('malformed_input', `The gzip data is cut short or damaged: ${messageOf(error)}.`);
}

const WRAPPERS = [
  { magic: Buffer.from([0x1f, 0x8b]), inflate: gunzip },
  { magic: Buffer.from([0x28, 0xb5, 0x2f, 0xfd]), inflate: unzstd },
];

const wrapperOf = (head: Buffer) => WRAPPERS.find(({ magic }) => magic.equals(head.subarray(0, magic.length)));

export const isCompressed = (head: Buffer) => wrapperOf(head) !== undefined;

async function* inPieces(bytes: Bytes, pieceBytes: number): Bytes {
  for await (const piece of bytes) {
    for (let start = 0; start < piece.length; start += pieceBytes) yield piece.subarray(start, start + pieceBytes);
  }
}

async function* refusingBombs(bytes: Bytes, inflate: (bytes: Bytes) => Bytes): Bytes {
  let [read, inflated] = [0, 0];
  async function* counted() {
    for await (const piece of inPieces(bytes, 16 * KiB)) {
      read += piece.length;
      yield piece;
    }
  }
  for await (const piece of inflate(counted())) {
    inflated += piece.length;
    if (inflated > Math.max(ALWAYS_ALLOWED_BYTES, read * MAX_EXPANSION)) {
      const message = `The file expands past the limit of ${MAX_EXPANSION} times its size. If it is genuine, decompress it first.`;
      throw new AfterlogError('limit_exceeded', message);
    }
    yield piece;
  }
}

/** The content of a file, decompressed if need be. */
export async function* unwrap(input: Bytes): Bytes {
  const { head, bytes } = await peek(input, ({ length }) => length >= MAGIC_BYTES);
  const wrapper = wrapperOf(head);
  yield* inPieces(wrapper ? refusingBombs(bytes, wrapper.inflate) : bytes, PIECE_BYTES);
}
