// A streaming ZIP reader. Libraries need the directory at the end, which a pipe or a truncated file does not offer.
import { crc32, inflateRawSync } from 'node:zlib';
import { KiB, MiB } from '../../../common/limits.js';
import type { ByteInput, Parser } from '../../byte-input.js';

const ENTRY_MAGIC = 0x04034b50;
const DIRECTORY_MAGIC = 0x02014b50;
const DESCRIPTOR_MAGIC = Buffer.from('PK\x07\x08', 'latin1');
const DESCRIPTOR_BYTES = 16;
const HEADER_BYTES = 30;
const SIZE_FOLLOWS = 8;
const STORED = 0;
/** Chronofoil does not compress entries. An entry deflated by another program is buffered, up to this size. */
const MAX_DEFLATED_BYTES = 64 * MiB;

type Sink<Output> = (bytes: Buffer) => Iterable<Output>;

export function firstEntryName(head: Buffer): string | undefined {
  if (head.length < HEADER_BYTES || head.readUInt32LE(0) !== ENTRY_MAGIC) return undefined;
  return head.toString('utf8', HEADER_BYTES, HEADER_BYTES + head.readUInt16LE(26));
}

/** Passes an entry's raw bytes to `onBytes`. Returns the expected checksum of the inflated content. */
function* rawContent<Output>(input: ByteInput, header: Buffer, onBytes: Sink<Output>): Parser<Output, number> {
  if (!(header.readUInt16LE(6) & SIZE_FOLLOWS)) {
    const end = input.offset + header.readUInt32LE(18);
    while (input.offset < end) yield* onBytes(yield* input.takeSome(Math.min(end - input.offset, 64 * KiB)));
    return header.readUInt32LE(14);
  }
  // A ZIP written to a pipe has no size in the header. The entry ends at a descriptor that states its size.
  const start = input.offset;
  while (yield* input.has(DESCRIPTOR_BYTES)) {
    const ahead = input.peek();
    const found = ahead.indexOf(DESCRIPTOR_MAGIC);
    if (found === 0 && ahead.readUInt32LE(8) === input.offset - start) break;
    yield* onBytes(yield* input.take(found < 0 ? ahead.length - DESCRIPTOR_MAGIC.length : Math.max(found, 1)));
  }
  return (yield* input.take(DESCRIPTOR_BYTES)).readUInt32LE(4);
}

function* deflatedContent<Output>(input: ByteInput, header: Buffer, onBytes: Sink<Output>): Parser<Output, number> {
  const start = input.offset;
  const pieces: Buffer[] = [];
  const checksum = yield* rawContent(input, header, (bytes) => {
    if (input.offset - start > MAX_DEFLATED_BYTES) throw input.malformed('is a deflated entry over 64 MiB');
    pieces.push(bytes);
    return [];
  });
  let content: Buffer;
  try {
    content = inflateRawSync(Buffer.concat(pieces), { maxOutputLength: MAX_DEFLATED_BYTES });
  } catch {
    throw input.malformed('is an entry that does not inflate to 64 MiB or less');
  }
  yield* onBytes(content);
  return checksum;
}

/** Passes each entry's content to `onContent`, in pieces. */
export function* readZip<Output>(
  input: ByteInput,
  onContent: (name: string, bytes: Buffer) => Iterable<Output>,
): Parser<Output> {
  while (yield* input.nextRecord()) {
    const header = yield* input.take(HEADER_BYTES);
    if (header.readUInt32LE(0) === DIRECTORY_MAGIC) break;
    if (header.readUInt32LE(0) !== ENTRY_MAGIC) throw input.malformed('is not a ZIP entry');
    const name = (yield* input.take(header.readUInt16LE(26))).toString();
    yield* input.skip(header.readUInt16LE(28));
    let checksum = 0;
    const content = header.readUInt16LE(8) === STORED ? rawContent : deflatedContent;
    const expected = yield* content(input, header, (bytes) => {
      checksum = crc32(bytes, checksum);
      return onContent(name, bytes);
    });
    if (checksum !== expected) throw input.malformed('fails its checksum, so packets read from it may be wrong');
  }
  while (yield* input.has(1)) yield* input.takeSome(MiB);
}
