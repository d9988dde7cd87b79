// A block as bytes: plain in a raw row, and in a chunk as a frame with a checksum. docs/storage.md has the layouts.
import { crc32 } from 'node:zlib';
import { type Simple, ZstdCodec } from 'zstd-codec';
import { sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { KiB } from '../../common/limits.js';
import type { BlockContent, Header, PackedBlock, PackedColumn } from './layout.js';

const [LINES_VERSION, VERSION] = [1, 2];
const VERSION_AT = 4;
const LENGTH_AT = 5;
const PREFIX_BYTES = 9;
const LEVEL = 3;
/** A smaller piece is compressed together with the header, which saves the time and bytes of a frame of its own. */
const MIN_SEPARATE_BYTES = KiB;
/** A piece that shrinks less is stored as it is, and so needs no decompressing. */
const WORTHWHILE_SHARE = 0.97;

/** `stored` is each piece's length in the frame. At 0 the piece follows the header. */
type Directory = PackedBlock['header'] & { lengths: number[]; stored?: number[] };

const zstd = await new Promise<Simple>((resolve) => ZstdCodec.run(({ Simple }) => resolve(new Simple())));

const corrupt = (reason: string) => new AfterlogError('corrupt_data', reason);
export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array) => Buffer.from(buffer, byteOffset, length);

/** Takes at most 2 MiB: zstd-codec has a fixed heap, and aborts when it runs out. */
function compress(bytes: Uint8Array): Uint8Array {
  const compressed = zstd.compress(bytes, LEVEL);
  if (!compressed) throw new Error('zstd could not compress a chunk');
  return compressed;
}

function decompress(bytes: Uint8Array): Buffer {
  const content = zstd.decompress(bytes);
  if (!content) throw corrupt('it does not decompress');
  return asBuffer(content);
}

/** A line of JSON, and then the pieces that are not stored apart. */
export function plainBytes({ header, pieces }: PackedBlock, stored?: number[]): Uint8Array[] {
  const directory: Directory = { ...header, lengths: pieces.map(({ length }) => length), stored };
  return [Buffer.from(`${JSON.stringify(directory)}\n`), ...pieces.filter((_, index) => !stored?.[index])];
}

export function openPlain(head: Buffer, apart = head): BlockContent {
  const end = head.indexOf('\n') + 1;
  const header: Directory = JSON.parse(head.toString('utf8', 0, end));
  const { columns, lengths, stored } = header;
  const next = { inHead: end, apart: 0 };
  const starts = lengths.map((length, index) => {
    const [place, size] = stored?.[index] ? (['apart', stored[index]] as const) : (['inHead', length] as const);
    next[place] += size;
    return next[place] - size;
  });
  function piece(index: number): Buffer {
    const [start = 0, length = 0, size] = [starts[index], lengths[index], stored?.[index]];
    const bytes = (size ? apart : head).subarray(start, start + (size || length));
    return bytes.length === length ? bytes : decompress(bytes);
  }
  return {
    header,
    bytes: end + sumOf(lengths, (length) => length),
    column: (index) => columns[index] ?? [],
    piece,
    plane: ({ at }, nth) => piece(at + nth),
  };
}

/** The layout of stored formats 1 to 3: a line for the header and for each column, and then all the planes. */
export function openLines(content: Buffer): BlockContent {
  const ends = [content.indexOf('\n') + 1];
  const line = (index: number) => JSON.parse(content.toString('utf8', ends[index - 1] ?? 0, ends[index]));
  const header: Header = line(0);
  for (let left = 9 + header.fields.length; left > 0; left--) ends.push(content.indexOf('\n', ends.at(-1)) + 1);
  const [planes, columns] = [content.subarray(ends.at(-1)), [] as PackedColumn[]];
  return {
    header,
    bytes: content.length,
    column(index) {
      columns[index] ??= line(index + 1);
      return columns[index] ?? [];
    },
    piece: () => planes,
    plane: ({ at, count }, nth) => planes.subarray(at + nth * count, at + (nth + 1) * count),
  };
}

export function packFrame(block: PackedBlock): Uint8Array {
  const apart = block.pieces.map((piece) => {
    if (piece.length < MIN_SEPARATE_BYTES) return new Uint8Array();
    const compressed = compress(piece);
    return compressed.length < WORTHWHILE_SHARE * piece.length ? compressed : piece;
  });
  const stored = apart.map(({ length }) => length);
  const head = compress(Buffer.concat(plainBytes(block, stored)));
  // Not from Node's pool, all of which would be copied with it to the main thread.
  const frame = Buffer.alloc(PREFIX_BYTES + head.length + sumOf(stored, (length) => length));
  frame.writeUInt8(VERSION, VERSION_AT);
  let at = frame.writeUInt32LE(head.length, LENGTH_AT);
  for (const bytes of [head, ...apart]) {
    frame.set(bytes, at);
    at += bytes.length;
  }
  frame.writeUInt32LE(crc32(frame.subarray(VERSION_AT)));
  return frame;
}

export const isIntact = (frame: Buffer) =>
  frame.length > PREFIX_BYTES && frame.readUInt32LE() === crc32(frame.subarray(VERSION_AT));

/** zstd-codec writes no checksum and decodes damaged data without complaint, so the CRC is checked first. */
export function openFrame(frame: Buffer): BlockContent {
  if (!isIntact(frame)) throw corrupt('its checksum does not match');
  const version = frame[VERSION_AT];
  if (version === LINES_VERSION) return openLines(decompress(frame.subarray(PREFIX_BYTES)));
  if (version !== VERSION) throw corrupt(`it has the unknown format version ${version}`);
  const end = PREFIX_BYTES + frame.readUInt32LE(LENGTH_AT);
  return openPlain(decompress(frame.subarray(PREFIX_BYTES, end)), frame.subarray(end));
}
