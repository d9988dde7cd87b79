import { Decompress } from 'fzstd';
import { messageOf } from '../../../events/errors.js';
import { KiB, MiB } from '../../../events/limits.js';
import type { ByteInput, Parser } from '../byte-input.js';

const MAGIC = 0xfd2fb528;
/** The decoder allocates whatever window a frame asks for. Chronofoil's is 2 MiB. */
const MAX_WINDOW_BYTES = 32 * MiB;
const MAX_BLOCK_BYTES = 128 * KiB;
const RUN_BLOCK = 1;

function* readFrameHeader(input: ByteInput): Parser<never, { header: Buffer; checksumBytes: number }> {
  const start = yield* input.take(5);
  if (start.readUInt32LE(0) !== MAGIC) throw input.malformed('of the Data entry is no zstd frame');
  const flags = start.readUInt8(4);
  const singleSegment = (flags >> 5) & 1;
  const window = yield* input.take(1 - singleSegment);
  const dictionary = yield* input.take(flags & 3 ? 1 << ((flags & 3) - 1) : 0);
  const size = yield* input.take(flags >> 6 ? 1 << (flags >> 6) : singleSegment);
  const windowBytes = singleSegment
    ? size.reduceRight((sum, byte) => sum * 256 + byte, 0)
    : 2 ** (10 + (window.readUInt8(0) >> 3));
  if (windowBytes > MAX_WINDOW_BYTES) throw input.malformed('of the Data entry needs a zstd window over 32 MiB');
  return { header: Buffer.concat([start, window, dictionary, size]), checksumBytes: flags & 4 };
}

/** Decodes a block at a time, so that a few bytes of input can never become much output at once. */
export function* inflateZstd(input: ByteInput): Parser<Buffer> {
  while (yield* input.nextRecord()) {
    const { header, checksumBytes } = yield* readFrameHeader(input);
    const output: Buffer[] = [];
    const decoder = new Decompress((bytes) => output.push(Buffer.from(bytes)));
    for (let before = header, last = false; !last; before = Buffer.alloc(0)) {
      const blockHeader = yield* input.take(3);
      const bits = blockHeader.readUIntLE(0, 3);
      last = (bits & 1) === 1;
      if (bits >> 3 > MAX_BLOCK_BYTES) throw input.malformed('of the Data entry has a zstd block over 128 KiB');
      const block = yield* input.take((((bits >> 1) & 3) === RUN_BLOCK ? 1 : bits >> 3) + (last ? checksumBytes : 0));
      try {
        decoder.push(Buffer.concat([before, blockHeader, block]), last);
      } catch (error) {
        throw input.malformed(`of the Data entry cannot be decompressed (${messageOf(error)})`);
      }
      yield* output.splice(0);
    }
  }
}
