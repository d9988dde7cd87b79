import { Decompress } from 'fzstd';
import { messageOf } from '../common/errors.js';
import { KiB, MiB } from '../common/limits.js';
import { type ByteInput, type Parser, PushParser } from './byte-input.js';

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
/** The decoder allocates any window size that a frame asks for, so cap it, at the zstd command's own limit. */
const MAX_WINDOW_BYTES = 128 * MiB;
const MAX_BLOCK_BYTES = 128 * KiB;
const RUN_BLOCK = 1;

type FrameHeader = { header: Buffer; checksumBytes: number };

function* readFrameHeader(input: ByteInput, maxWindowBytes: number): Parser<never, FrameHeader> {
  const start = yield* input.take(5);
  if (start.readUInt32LE(0) !== MAGIC) throw input.malformed('is not a zstd frame');
  const flags = start.readUInt8(4);
  const singleSegment = (flags >> 5) & 1;
  const window = yield* input.take(1 - singleSegment);
  const dictionary = yield* input.take(flags & 3 ? 1 << ((flags & 3) - 1) : 0);
  const size = yield* input.take(flags >> 6 ? 1 << (flags >> 6) : singleSegment);
  const windowBytes = singleSegment
    ? size.reduceRight((sum, byte) => sum * 256 + byte, 0)
    : 2 ** (10 + (window.readUInt8(0) >> 3));
  if (windowBytes > maxWindowBytes) throw input.malformed(`needs a zstd window over ${maxWindowBytes / MiB} MiB`);
  return { header: Buffer.concat([start, window, dictionary, size]), checksumBytes: flags & 4 };
}

/** Decodes one block at a time, so that a small input cannot expand into a large allocation. */
export function* inflateZstd(input: ByteInput, maxWindowBytes = MAX_WINDOW_BYTES): Parser<Buffer> {
  while (yield* input.nextRecord()) {
    if ((yield* input.has(8)) && input.peek(4).readUInt32LE() >>> 4 === SKIPPABLE_MAGIC) {
      yield* input.skip((yield* input.take(8)).readUInt32LE(4));
      continue;
    }
    const { header, checksumBytes } = yield* readFrameHeader(input, maxWindowBytes);
    const output: Buffer[] = [];
    const decoder = new Decompress((bytes) => output.push(Buffer.from(bytes)));
    for (let before = header, last = false; !last; before = Buffer.alloc(0)) {
      const blockHeader = yield* input.take(3);
      const bits = blockHeader.readUIntLE(0, 3);
      last = (bits & 1) === 1;
      if (bits >> 3 > MAX_BLOCK_BYTES) throw input.malformed('has a zstd block over 128 KiB');
      const block = yield* input.take((((bits >> 1) & 3) === RUN_BLOCK ? 1 : bits >> 3) + (last ? checksumBytes : 0));
      try {
        decoder.push(Buffer.concat([before, blockHeader, block]), last);
      } catch (error) {
        throw input.malformed(`cannot be decompressed (${messageOf(error)})`);
      }
      yield* output.splice(0);
    }
  }
}

/** Yields at most one block at a time. A damaged or truncated stream throws after its intact blocks. */
export async function* unzstd(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const pushParser = new PushParser(inflateZstd);
  for await (const piece of bytes) yield* pushParser.push(piece);
  yield* pushParser.end();
}
