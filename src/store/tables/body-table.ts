import type { Database } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { AfterlogError, codeOf } from '../../common/errors.js';
import { KiB, MiB } from '../../common/limits.js';
import type { SealedChunk } from '../codec/chunk-writer.js';
import { ColumnBlock } from '../codec/column-block.js';
import { isIntact, openFrame } from '../codec/frame.js';

/** Paging reads the same chunks repeatedly. */
const CACHE_BYTES = 24 * MiB;
const READER_OVERHEAD_BYTES = KiB;

/** The compressed bytes of chunks. A body never changes and its id is never reused, so the cache cannot go stale. */
export class BodyTable {
  readonly #sql;
  readonly #cache = new LRUCache<number, ColumnBlock>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (reader) => reader.unpackedBytes + READER_OVERHEAD_BYTES,
  });

  readonly #added = new WeakMap<Uint8Array, number>();
  readonly #damaged = new Set<number>();

  constructor(db: Database) {
    this.#sql = {
      add: db.prepare<[Uint8Array]>('INSERT INTO bodies (body) VALUES (?)'),
      get: db.prepare<[number], Buffer>('SELECT body FROM bodies WHERE id = ?').pluck(),
      bytes: db.prepare<[number], number>('SELECT length(body) FROM bodies WHERE id = ?').pluck(),
      share: db.prepare<[number]>('INSERT INTO body_shares VALUES (?)'),
      unshare: db.prepare<[number]>(
        'DELETE FROM body_shares WHERE rowid = (SELECT rowid FROM body_shares WHERE body_id = ?)',
      ),
      remove: db.prepare<[number]>('DELETE FROM bodies WHERE id = ?'),
    };
  }

  /** Returns the body's id. A chunk that belongs to both the log and an archive is stored once. */
  add({ body }: SealedChunk): number {
    const existingId = this.#added.get(body);
    if (existingId !== undefined) this.#sql.share.run(existingId);
    const id = existingId ?? Number(this.#sql.add.run(body).lastInsertRowid);
    this.#added.set(body, id);
    return id;
  }

  /** Throws `corrupt_data` for a damaged body. One-pass scans set `once`, to keep their chunks out of the cache. */
  open(id: number, once = false): ColumnBlock {
    const block = this.#cache.get(id) ?? this.openFromDisk(id);
    if (!once) this.#cache.set(id, block);
    return block;
  }

  openFromDisk(id: number): ColumnBlock {
    const body = this.#read(id);
    if (!body) throw new AfterlogError('corrupt_data', 'its body is missing, or the pages that hold it are damaged');
    return new ColumnBlock(openFrame(body));
  }

  bytesOf(id: number): number {
    return this.#sql.bytes.get(id) ?? 0;
  }

  /**
   * Marks damaged bodies so that `remove` leaves them on disk: deleting one would follow page links that may be broken
   * or point into other rows. Call this before removing unread bodies, outside the transaction, which damage would
   * abort.
   */
  markDamaged(ids: number[]): void {
    for (const id of ids) {
      const body = this.#read(id);
      if (!body || !isIntact(body)) this.#damaged.add(id);
    }
  }

  remove(id: number): void {
    if (this.#sql.unshare.run(id).changes > 0) return;
    this.#cache.delete(id);
    if (!this.#damaged.has(id)) this.#sql.remove.run(id);
  }

  /** SQLite stores a long body in linked pages. The checksum does not cover the links, so the read itself can fail. */
  #read(id: number): Buffer | undefined {
    try {
      return this.#sql.get.get(id);
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_CORRUPT') throw error;
      return undefined;
    }
  }
}
