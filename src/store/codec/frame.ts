import { crc32 } from 'node:zlib';
import { type Simple, ZstdCodec } from 'zstd-codec';
import { AfterlogError } from '../../common/errors.js';

// A frame is: CRC-32 of all that follows (u32), format version (u8), length once decompressed (u32), zstd data.
const VERSION = 1;
const VERSION_AT = 4;
const LENGTH_AT = 5;
const HEADER_BYTES = 9;
const LEVEL = 6;

const zstd = await new Promise<Simple>((resolve) => ZstdCodec.run(({ Simple }) => resolve(new Simple())));

const corrupt = (reason: string) => new AfterlogError('corrupt_data', reason);

/** Takes at most 2 MiB: zstd-codec has a fixed heap, and aborts when it runs out. */
export function packFrame(content: Buffer): Uint8Array {
  const compressed = zstd.compress(content, LEVEL);
  if (!compressed) throw new Error('zstd could not compress a chunk');
  const frame = Buffer.alloc(HEADER_BYTES + compressed.length);
  frame.writeUInt8(VERSION, VERSION_AT);
  frame.writeUInt32LE(content.length, LENGTH_AT);
  frame.set(compressed, HEADER_BYTES);
  frame.writeUInt32LE(crc32(frame.subarray(VERSION_AT)));
  return frame;
}

export const isIntact = (frame: Buffer) =>
  frame.length > HEADER_BYTES && frame.readUInt32LE() === crc32(frame.subarray(VERSION_AT));

/** zstd-codec writes no checksum and decodes damaged data without complaint, so the CRC is checked first. */
export function unpackFrame(frame: Buffer): Buffer {
  if (!isIntact(frame)) throw corrupt('its checksum does not match');
  if (frame[VERSION_AT] !== VERSION) throw corrupt(`it has the unknown format version ${frame[VERSION_AT]}`);
  const content = zstd.decompress(frame.subarray(HEADER_BYTES));
  if (content?.length !== frame.readUInt32LE(LENGTH_AT)) throw corrupt('it does not decompress to its stated length');
  return Buffer.from(content.buffer, content.byteOffset, content.length);
}
