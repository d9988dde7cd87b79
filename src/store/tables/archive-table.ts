import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import type { ArchiveCategory, ArchiveHeader, Commit } from '../../events/commit/commit.js';
import type { Data, Kind } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { SealedChunk } from '../codec/chunk-writer.js';
import type { BodyTable } from './body-table.js';
import type { DeferredRow, DeferringTable } from './deferred-writes.js';

export const ARCHIVE_CATEGORIES: ArchiveCategory[] = ['encounters', 'captures'];

export interface ArchiveRecord extends ArchiveHeader {
  id: string;
  pinned: boolean;
  /** The receipt time of the last change. Retention measures the archive's age from it. */
  updatedAt: number;
  /** The number of events, sealed or not. */
  count: number;
  /** The number of events deleted from the archive. The summary still counts them. */
  deleted: number;
  /** The compressed size of the events sealed so far. */
  bytes: number;
}

export interface ArchiveChunkRecord {
  bodyId: number;
  firstId: number;
  lastId: number;
  kind: Kind;
  type: string;
  minTime: number;
  maxTime: number;
  count: number;
}

export interface ArchiveUsage {
  count: number;
  diskBytes: number;
}

export type Removable = Pick<ArchiveRecord, 'id' | 'updatedAt' | 'count'> &
  Pick<ArchiveUsage, 'diskBytes'> & {
    source: string | null;
    /** 1 for a kill or a wipe. */
    isDecided: number;
  };

/** About what a chunk's rows take besides its body. */
const PART_BYTES = 100;
/** An archive's size as estimated from its own rows. `Space` scales this to the pages that are really in use. */
const ESTIMATED_BYTES = 'disk_bytes + summary_bytes + 250';
const REMOVABLE = 'FROM archives WHERE category = ? AND NOT open AND NOT pinned';

type Row = Omit<ArchiveRecord, 'open' | 'pinned' | 'summary'> & { open: number; pinned: number; summary: string };

const COLUMNS =
  'id, category, started_at AS startedAt, updated_at AS updatedAt, open, pinned, count, deleted, bytes, summary';

/** The `type` of a chunk that several types share. */
export const POOLED = '';

export const mayHold = (chunk: ArchiveChunkRecord, { admits, parsed }: Selection) =>
  chunk.type === POOLED ? (parsed.kinds?.includes(chunk.kind) ?? true) : admits(chunk);

function progressIn({ text, receivedAt }: DeferredRow) {
  const [count = ''] = (text ?? '').split(',', 1);
  return { count: Number(count), summary: text?.slice(count.length + 1) ?? '', updatedAt: receivedAt };
}

export class ArchiveTable implements DeferringTable {
  /** Of open archives only: each is the count of events, a comma and the summary. */
  deferred = new Map<string, DeferredRow>();
  readonly #sql;
  readonly #bodies: BodyTable;
  /** Parsed summaries, reused while their JSON is unchanged. Parsing is half the cost of listing 1,000 fights. */
  readonly #summaries = new Map<string, { json: string; summary: Data }>();
  /** The last chunk list read, cleared on any change. Captures with thousands of chunks are read packet by packet. */
  #lastChunks: { id: string; chunks: ArchiveChunkRecord[] } | undefined;

  constructor(db: Database, bodies: BodyTable) {
    this.#bodies = bodies;
    this.#sql = {
      put: db.prepare(`INSERT INTO archives (id, category, started_at, updated_at, open, summary) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET started_at = excluded.started_at, updated_at = excluded.updated_at,
          open = excluded.open, summary = excluded.summary`),
      count: db.prepare<[number, string]>('UPDATE archives SET count = count + ? WHERE id = ?'),
      progress: db.prepare('UPDATE archives SET count = ?, summary = ?, updated_at = ? WHERE id = ?'),
      pin: db.prepare<[number, string]>('UPDATE archives SET pinned = ? WHERE id = ?'),
      grow: db.prepare('UPDATE archives SET bytes = bytes + ?, disk_bytes = max(0, disk_bytes + ?) WHERE id = ?'),
      get: db.prepare<[string], Row>(`SELECT ${COLUMNS} FROM archives WHERE id = ?`),
      list: db.prepare<[string], Row>(
        `SELECT ${COLUMNS} FROM archives WHERE category = ? ORDER BY started_at DESC, rowid DESC`,
      ),
      estimate: db.prepare<[string], ArchiveUsage & { open: number }>(`SELECT count(*) AS count, total(open) AS open,
        total(${ESTIMATED_BYTES}) AS diskBytes FROM archives INDEXED BY archives_by_age WHERE category = ?`),
      oldest: db.prepare<[string, number], Pick<Removable, 'id' | 'updatedAt' | 'diskBytes'>>(`SELECT id,
        updated_at AS updatedAt, ${ESTIMATED_BYTES} AS diskBytes ${REMOVABLE} ORDER BY updated_at, started_at LIMIT +?`),
      removable: db.prepare<
        [string],
        Removable
      >(`SELECT id, updated_at AS updatedAt, count, ${ESTIMATED_BYTES} AS diskBytes,
        summary ->> 'source' AS source, summary ->> 'outcome' IS 'kill' OR summary ->> 'outcome' IS 'wipe' AS isDecided
        ${REMOVABLE} ORDER BY updated_at DESC, started_at DESC, rowid DESC`),
      remove: db.prepare<[string]>('DELETE FROM archives WHERE id = ?'),
      addChunk: db.prepare('INSERT INTO archive_parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      chunks: db.prepare<
        [string],
        ArchiveChunkRecord
      >(`SELECT body_id AS bodyId, first_id AS firstId, last_id AS lastId, kind,
        type, min_time AS minTime, max_time AS maxTime, count FROM archive_parts WHERE archive_id = ? ORDER BY first_id`),
      removeChunk: db.prepare<[string, number]>('DELETE FROM archive_parts WHERE archive_id = ? AND body_id = ?'),
      noteDeleted: db.prepare<{ id: string; count: number }>(
        'UPDATE archives SET count = count - :count, deleted = deleted + :count WHERE id = :id',
      ),
      removeChunks: db
        .prepare<[string], number>('DELETE FROM archive_parts WHERE archive_id = ? RETURNING body_id')
        .pluck(),
    };
  }

  write({ archives, receivedAt }: Commit): void {
    for (const [id, { header, eventIds, copies, pinned }] of archives) {
      if (header) {
        const { category, startedAt, open, summary } = header;
        this.#sql.put.run(id, category, startedAt, receivedAt, Number(open), JSON.stringify(summary));
      }
      this.#sql.count.run(eventIds.length + copies.length, id);
      if (pinned !== undefined) this.#sql.pin.run(Number(pinned), id);
    }
  }

  rowsAfter({ archives }: Commit): [string, string][] | undefined {
    const rows: [string, string][] = [];
    for (const [id, { header, eventIds, copies, pinned }] of archives) {
      const stored = this.#sql.get.get(id);
      if (!stored?.open || pinned !== undefined || (header && (!header.open || header.startedAt !== stored.startedAt)))
        return undefined;
      const { count, summary } = this.#withDeferred(stored);
      rows.push([
        id,
        `${count + eventIds.length + copies.length},${header ? JSON.stringify(header.summary) : summary}`,
      ]);
    }
    return rows;
  }

  stored(id: string): string | undefined {
    const row = this.#sql.get.get(id);
    return row && `${row.count},${row.summary}`;
  }

  fold(id: string, row: DeferredRow): void {
    const { count, summary, updatedAt } = progressIn(row);
    this.#sql.progress.run(count, summary, updatedAt, id);
  }

  addChunks(id: string, chunks: SealedChunk[]): void {
    this.#lastChunks = undefined;
    // The archive may have been removed while its events were being sealed.
    if (!this.#sql.get.get(id)) return;
    let bytes = 0;
    for (const chunk of chunks) {
      const { firstId, lastId, kind, types, minTime, maxTime, count, body } = chunk;
      const type = types.length > 1 ? POOLED : types[0]?.type;
      this.#sql.addChunk.run(id, this.#bodies.add(chunk), firstId, lastId, kind, type, minTime, maxTime, count);
      bytes += body.length;
    }
    this.#sql.grow.run(bytes, bytes + chunks.length * PART_BYTES, id);
  }

  /** Also removes a finished archive that has no events left, because its summary was derived from them. */
  replaceChunk(id: string, chunk: ArchiveChunkRecord, kept: SealedChunk[]): void {
    const bytes = this.#bodies.bytesOf(chunk.bodyId);
    this.#sql.removeChunk.run(id, chunk.bodyId);
    this.#bodies.remove(chunk.bodyId);
    this.#sql.grow.run(-bytes, -bytes - PART_BYTES, id);
    this.#sql.noteDeleted.run({ id, count: chunk.count - sumOf(kept, ({ count }) => count) });
    this.addChunks(id, kept);
    const left = this.get(id);
    if (left?.count === 0 && !left.open) this.remove(id);
  }

  get(id: string): ArchiveRecord | undefined {
    const row = this.#sql.get.get(id);
    return row && this.#toRecord(row);
  }

  /** Newest first, by event time. */
  list(category: ArchiveCategory): ArchiveRecord[] {
    return this.#sql.list.all(category).map((row) => this.#toRecord(row));
  }

  /** Do not call this inside a transaction that writes this table: a rollback would leave the cache wrong. */
  chunks(id: string): readonly ArchiveChunkRecord[] {
    if (this.#lastChunks?.id !== id) this.#lastChunks = { id, chunks: this.#sql.chunks.all(id) };
    return this.#lastChunks.chunks;
  }

  #withDeferred(stored: Row): Row {
    const deferred = this.deferred.get(stored.id);
    return deferred ? { ...stored, ...progressIn(deferred) } : stored;
  }

  #toRecord(stored: Row): ArchiveRecord {
    const row = this.#withDeferred(stored);
    let parsed = this.#summaries.get(row.id);
    if (parsed?.json !== row.summary) {
      parsed = { json: row.summary, summary: JSON.parse(row.summary) };
      this.#summaries.set(row.id, parsed);
    }
    return { ...row, open: row.open === 1, pinned: row.pinned === 1, summary: parsed.summary };
  }

  estimate(category: ArchiveCategory): ArchiveUsage & { open: number } {
    return this.#sql.estimate.get(category) ?? { count: 0, open: 0, diskBytes: 0 };
  }

  /** Those that are neither open nor pinned, oldest first, with their estimated sizes. */
  oldestRemovable(category: ArchiveCategory, count: number): Pick<Removable, 'id' | 'updatedAt' | 'diskBytes'>[] {
    return this.#sql.oldest.all(category, count);
  }

  /** The same, but all of them, newest first. It reads every summary. */
  removable(category: ArchiveCategory): Removable[] {
    return this.#sql.removable.all(category);
  }

  remove(id: string): void {
    this.#lastChunks = undefined;
    for (const bodyId of this.#sql.removeChunks.all(id)) this.#bodies.remove(bodyId);
    this.#sql.remove.run(id);
    this.#summaries.delete(id);
  }
}
