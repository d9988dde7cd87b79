import { MiB } from '../../common/limits.js';
import { isPointerMap, PAGE_BYTES, type PageFile } from './page-file.js';

export type Value = number | string | Buffer | null;

/** A row of a table with `rowid`s, or else a row of a table without them or an entry of an index. */
export interface TreeRecord {
  rowid: number | undefined;
  values: Value[];
}

/** A page of one of SQLite's B-trees. */
export interface TreePage {
  children: number[];
  /** Each reads one record, or gives undefined if its cell is malformed. */
  records: (() => TreeRecord | undefined)[];
}

const FILE_HEADER_BYTES = 100;
/** Several times the largest commit. A damaged length must not cause a huge allocation. */
const MAX_RECORD_BYTES = 256 * MiB;
const PAGE_TYPES = new Map([
  [2, { isTable: false, isLeaf: false }],
  [5, { isTable: true, isLeaf: false }],
  [10, { isTable: false, isLeaf: true }],
  [13, { isTable: true, isLeaf: true }],
]);

/** Reads forwards, and throws a RangeError at the end. */
class ByteReader {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  varint(): number {
    for (let value = 0, length = 1; length < 9; length++) {
      const byte = this.bytes.readUInt8(this.at++);
      value = value * 128 + (byte & 127);
      if (byte < 128) return value;
    }
    throw new RangeError('No length or id in a store is this large');
  }

  take(length: number): Buffer {
    this.at += length;
    if (this.at > this.bytes.length) throw new RangeError('A value runs past the end of its record');
    return this.bytes.subarray(this.at - length, this.at);
  }

  value(serialType: number): Value {
    if (serialType === 0) return null;
    if (serialType <= 4) return this.take(serialType).readIntBE(0, serialType);
    if (serialType === 5) return this.take(6).readIntBE(0, 6);
    if (serialType === 6) return Number(this.take(8).readBigInt64BE());
    if (serialType === 7) return this.take(8).readDoubleBE();
    if (serialType <= 11) return serialType - 8;
    const bytes = this.take(Math.floor((serialType - 12) / 2));
    return serialType % 2 ? bytes.toString() : bytes;
  }
}

/** How much of a record is kept in its cell. The rest is in a chain of overflow pages. */
function bytesInCell(recordBytes: number, isTable: boolean): number {
  const shareOfPage = (share: number) => Math.floor(((PAGE_BYTES - 12) * share) / 255) - 23;
  const [least, most] = [shareOfPage(32), isTable ? PAGE_BYTES - 35 : shareOfPage(64)];
  if (recordBytes <= most) return recordBytes;
  const fillingLastPage = least + ((recordBytes - least) % (PAGE_BYTES - 4));
  return fillingLastPage <= most ? fillingLastPage : least;
}

/** A broken chain leaves zeros at the record's end, so that its first columns still say what was lost. */
function readRecord(file: PageFile, cell: ByteReader, isTable: boolean): TreeRecord {
  const length = cell.varint();
  const rowid = isTable ? cell.varint() : undefined;
  if (length > MAX_RECORD_BYTES) throw new RangeError('No record in a store is this large');
  const bytes = Buffer.alloc(length);
  let filled = cell.take(bytesInCell(length, isTable)).copy(bytes);
  for (let next = filled < length ? cell.take(4).readUInt32BE() : 0; next > 0 && filled < length; ) {
    const page = file.page(next);
    filled += page.copy(bytes, filled, 4);
    next = page.readUInt32BE();
  }
  const header = new ByteReader(bytes);
  const body = new ByteReader(bytes, header.varint());
  const values: Value[] = [];
  for (const end = body.at; header.at < end; ) values.push(body.value(header.varint()));
  if (body.at !== length) throw new RangeError('A record is longer than its values');
  return { rowid, values };
}

/** Gives undefined for any other kind of page, and for one whose header is damaged. */
export function readTreePage(file: PageFile, number: number): TreePage | undefined {
  const page = file.page(number);
  const headerAt = number === 1 ? FILE_HEADER_BYTES : 0;
  const type = PAGE_TYPES.get(page.readUInt8(headerAt));
  // A pointer map can begin with the same byte as a tree's inner page.
  if (!type || isPointerMap(number)) return undefined;
  const { isTable, isLeaf } = type;
  const [count, pointersAt] = [page.readUInt16BE(headerAt + 3), headerAt + (isLeaf ? 8 : 12)];
  if (pointersAt + 2 * count > PAGE_BYTES) return undefined;
  const cells = Array.from({ length: count }, (_, index) => page.readUInt16BE(pointersAt + 2 * index));
  const childAt = (at: number) => (at + 4 <= PAGE_BYTES ? page.readUInt32BE(at) : 0);
  const recordAt = (at: number) => () => {
    try {
      return readRecord(file, new ByteReader(page, isLeaf ? at : at + 4), isTable);
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  };
  return {
    children: isLeaf ? [] : [...cells, headerAt + 8].map(childAt),
    records: isTable && !isLeaf ? [] : cells.map(recordAt),
  };
}
