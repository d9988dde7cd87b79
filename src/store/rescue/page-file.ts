// SQLite refuses a file with a missing or damaged page, so a rescue reads the file format itself:
// https://www.sqlite.org/fileformat2.html
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { codeOf } from '../../common/errors.js';

/** SQLite's name, then the page size. */
const MAGIC = 'SQLite format 3\0\x10\0';
/** SQLite's default, which no store changes. */
export const PAGE_BYTES = 4096;
const PAGE_COUNT_AT = 28;
const FREE_LIST_AT = 32;
const USER_VERSION_AT = 60;

/** From page 2 on, every so many pages one holds five bytes about each of the pages up to the next. */
const POINTER_MAP_INTERVAL = Math.floor(PAGE_BYTES / 5) + 1;

export const isPointerMap = (pageNumber: number) => pageNumber % POINTER_MAP_INTERVAL === 2;

const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const BIG_ENDIAN_WAL = 0x377f0683;

/** The latest version of each page in a write-ahead log, up to its last whole commit. */
function committedPages(wal: Buffer): Map<number, Buffer> {
  const committed = new Map<number, Buffer>();
  if (wal.length < WAL_HEADER_BYTES) return committed;
  const view = new DataView(wal.buffer, wal.byteOffset, wal.length);
  const isLittleEndian = view.getUint32(0) !== BIG_ENDIAN_WAL;
  let [first, second] = [0, 0];
  const addToChecksum = (start: number, length: number) => {
    for (let at = start; at < start + length; at += 8) {
      first = (first + view.getUint32(at, isLittleEndian) + second) >>> 0;
      second = (second + view.getUint32(at + 4, isLittleEndian) + first) >>> 0;
    }
  };
  // Each checksum continues the one before, so a frame left over from an earlier log fails too.
  addToChecksum(0, WAL_HEADER_BYTES - 8);
  const pending: [number, Buffer][] = [];
  for (
    let at = WAL_HEADER_BYTES;
    at + FRAME_HEADER_BYTES + PAGE_BYTES <= wal.length;
    at += FRAME_HEADER_BYTES + PAGE_BYTES
  ) {
    const pageAt = at + FRAME_HEADER_BYTES;
    addToChecksum(at, 8);
    addToChecksum(pageAt, PAGE_BYTES);
    if (view.getUint32(at + 16) !== first || view.getUint32(at + 20) !== second) break;
    pending.push([view.getUint32(at), wal.subarray(pageAt, pageAt + PAGE_BYTES)]);
    const isCommit = view.getUint32(at + 4) !== 0;
    if (isCommit) for (const [number, page] of pending.splice(0)) committed.set(number, page);
  }
  return committed;
}

/**
 * The pages of a database and its write-ahead log, opened for reading only. Never open a database that this process has
 * locked: closing the file would release the lock.
 */
export class PageFile {
  readonly bytes: number;
  /** Undefined if the first page is not a database's. */
  readonly header: { pageCount: number; format: number } | undefined;
  /** The highest page that is in use and present. */
  readonly lastPage: number;
  readonly #file: number;
  readonly #logged: Map<number, Buffer>;

  constructor(readonly path: string) {
    this.#logged = existsSync(`${path}-wal`) ? committedPages(readFileSync(`${path}-wal`)) : new Map();
    this.#file = openSync(path, 'r');
    this.bytes = fstatSync(this.#file).size;
    const first = this.page(1);
    if (first.toString('latin1', 0, MAGIC.length) === MAGIC) {
      this.header = { pageCount: first.readUInt32BE(PAGE_COUNT_AT), format: first.readUInt32BE(USER_VERSION_AT) };
    }
    const present = [...this.#logged.keys()].reduce((a, b) => Math.max(a, b), Math.ceil(this.bytes / PAGE_BYTES));
    this.lastPage = Math.min(present, this.header?.pageCount || present);
  }

  /** Whether pages that are in use lie past the end of the file. */
  get isCutShort(): boolean {
    let last = this.header?.pageCount ?? 0;
    while (this.#logged.has(last)) last--;
    return last * PAGE_BYTES > this.bytes;
  }

  /** Whether SQLite's record of which pages are free, and where the others belong, is damaged. It holds no data. */
  get isBookkeepingDamaged(): boolean {
    for (let map = 2; map < this.lastPage; map += POINTER_MAP_INTERVAL) {
      if (this.page(map).readUInt8() === 0) return true;
    }
    let [trunk, free] = [this.page(1).readUInt32BE(FREE_LIST_AT), this.page(1).readUInt32BE(FREE_LIST_AT + 4)];
    for (let steps = 0; trunk > 0 && steps < this.lastPage; steps++) {
      const page = this.page(trunk);
      free -= 1 + page.readUInt32BE(4);
      trunk = page.readUInt32BE();
    }
    return free !== 0;
  }

  /** Pages count from 1. Whatever is missing, or cannot be read from a failing disk, reads as zeros. */
  page(number: number): Buffer {
    const logged = this.#logged.get(number);
    if (logged) return logged;
    const page = Buffer.alloc(PAGE_BYTES);
    try {
      if (number > 0) readSync(this.#file, page, 0, PAGE_BYTES, (number - 1) * PAGE_BYTES);
    } catch (error) {
      if (codeOf(error) !== 'EIO') throw error;
    }
    return page;
  }

  close(): void {
    closeSync(this.#file);
  }
}
