import { createGunzip } from 'node:zlib';
import { AfterlogError, messageOf } from '../common/errors.js';
import { KiB, MiB } from '../common/limits.js';
import { malformedInput } from './format.js';
import { type Bytes, peek } from './peek.js';
import { unzstd } from './zstd.js';

/** Input is decoded and committed in pieces of this size, each a few milliseconds' work. */
export const PIECE_BYTES = 64 * KiB;
/** Each piece is one commit, so larger ones import faster but hold up waiting readers for longer. */
export const MAX_PIECE_BYTES = 256 * KiB;
const MAGIC_BYTES = 4;
/** Real logs compress 10 to 50 times, and a decompression bomb about 1,000 times. */
const MAX_EXPANSION = 500;
const ALWAYS_ALLOWED_BYTES = 64 * MiB;

/** Writes each piece by hand, because `pipeline` would discard inflated output when the input is truncated. */
async function* gunzip(bytes: Bytes): Bytes {
  const output: Buffer[] = [];
  const stream = createGunzip({ chunkSize: PIECE_BYTES }).on('data', (piece: Buffer) => output.push(piece));
  const outcome = new Promise<Error | undefined>((resolve) => stream.on('error', resolve).on('end', resolve));
  for await (const piece of bytes) {
    // The callback of a failed write is never called, so also wait for `close`.
    await new Promise((resolve) => stream.removeAllListeners('close').on('close', resolve).write(piece, resolve));
    yield* output.splice(0);
    if (stream.destroyed) break;
  }
  stream.end();
  const error = await outcome;
  yield* output;
  if (error) throw malformedInput(`The gzip data is cut short or damaged: ${messageOf(error)}.`);
}

const COMPRESSIONS = [
  { magic: Buffer.from([0x1f, 0x8b]), inflate: gunzip },
  { magic: Buffer.from([0x28, 0xb5, 0x2f, 0xfd]), inflate: unzstd },
];

const compressionOf = (head: Buffer) => COMPRESSIONS.find(({ magic }) => magic.equals(head.subarray(0, magic.length)));

export const isCompressed = (head: Buffer) => compressionOf(head) !== undefined;

async function* inPieces(bytes: Bytes, pieceBytes: number): Bytes {
  for await (const piece of bytes) {
    for (let start = 0; start < piece.length; start += pieceBytes) yield piece.subarray(start, start + pieceBytes);
  }
}

export function checkInflatedSize(readBytes: number, inflatedBytes: number): void {
  if (inflatedBytes <= Math.max(ALWAYS_ALLOWED_BYTES, readBytes * MAX_EXPANSION)) return;
  const message = `The file expands past the limit of ${MAX_EXPANSION} times its size. If it is genuine, decompress it first.`;
  throw new AfterlogError('limit_exceeded', message);
}

async function* inflateWithLimit(bytes: Bytes, inflate: (bytes: Bytes) => Bytes): Bytes {
  let [read, inflated] = [0, 0];
  async function* counted() {
    for await (const piece of inPieces(bytes, 16 * KiB)) {
      read += piece.length;
      yield piece;
    }
  }
  for await (const piece of inflate(counted())) {
    inflated += piece.length;
    checkInflatedSize(read, inflated);
    yield piece;
  }
}

/** Yields a file's content in pieces of at most `MAX_PIECE_BYTES`, decompressing gzip or zstd if present. */
export async function* unwrap(input: Bytes): Bytes {
  const { head, bytes } = await peek(input, ({ length }) => length >= MAGIC_BYTES);
  const compression = compressionOf(head);
  yield* inPieces(compression ? inflateWithLimit(bytes, compression.inflate) : bytes, MAX_PIECE_BYTES);
}
