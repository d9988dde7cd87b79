import type { Database } from 'better-sqlite3';
import { getOrCreate, sumOf } from '../../common/collections.js';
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

/** With its estimated size. */
export type Aged = Pick<ArchiveRecord, 'id' | 'updatedAt'> & Pick<ArchiveUsage, 'diskBytes'>;

export interface Removable extends Aged {
  count: number;
  /** Null for all imported fights, or a long night's file would give up its pulls before the oldest files do. */
  source: string | null;
  /** 1 for a kill or a wipe. */
  isDecided: number;
  isTrash: number | null;
}

/** Keys to add to a finished archive's summary, which were worked out from its `count` events. */
export type Annotation = Pick<ArchiveRecord, 'id' | 'count'> & { keys: Data };

/** About what a chunk's rows take besides its body. */
const PART_BYTES = 100;
/** An archive's size as estimated from its own rows. `Space` scales this to the pages that are really in use. */
const ESTIMATED_BYTES = 'disk_bytes + summary_bytes + 250';
const REMOVABLE = 'FROM archives WHERE category = ? AND NOT open AND NOT pinned';
const AGED = `id, updated_at AS updatedAt, ${ESTIMATED_BYTES} AS diskBytes`;
/** These two must be spelled as in the index `fights_by_trash`. */
const IS_TRASH = "iif(json_valid(summary), summary ->> 'trash', 0)";
const FINISHED_FIGHTS = "FROM archives INDEXED BY fights_by_trash WHERE category = 'encounters' AND NOT open";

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
  /** The finished archives that have been listed and not changed since, so that a list reads only ids from the table. */
  readonly #listed = new Map<string, ArchiveRecord>();
  /** Cleared on any change. Retention asks for them several times a second. */
  readonly #estimates = new Map<ArchiveCategory, ArchiveUsage & { open: number }>();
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
      ids: db
        .prepare<[string], string>('SELECT id FROM archives WHERE category = ? ORDER BY started_at DESC, rowid DESC')
        .pluck(),
      annotate: db.prepare<[string, string, number]>(
        'UPDATE archives SET summary = json_patch(summary, ?) WHERE id = ? AND count = ? AND NOT open',
      ),
      estimate: db.prepare<[string], ArchiveUsage & { open: number }>(`SELECT count(*) AS count, total(open) AS open,
        total(${ESTIMATED_BYTES}) AS diskBytes FROM archives INDEXED BY archives_by_age WHERE category = ?`),
      oldest: db.prepare<[string, number], Aged>(`SELECT ${AGED} ${REMOVABLE} ORDER BY updated_at LIMIT +?`),
      oldestFights: db.prepare<[number | null, number], Aged>(
        `SELECT ${AGED} ${FINISHED_FIGHTS} AND ${IS_TRASH} IS ? AND NOT pinned ORDER BY updated_at LIMIT +?`,
      ),
      unclassified: db.prepare<[], string>(`SELECT id ${FINISHED_FIGHTS} AND ${IS_TRASH} IS NULL`).pluck(),
      removable: db.prepare<[string], Removable>(`SELECT ${AGED}, count, summary ->> 'trash' AS isTrash,
        iif(category = 'encounters' AND summary ->> 'imported', NULL, summary ->> 'source') AS source,
        summary ->> 'outcome' IS 'kill' OR summary ->> 'outcome' IS 'wipe' AS isDecided
        ${REMOVABLE} ORDER BY updated_at DESC, started_at DESC, rowid DESC`),
      remove: db.prepare<[string]>('DELETE FROM archives WHERE id = ?'),
      addChunk: db.prepare('INSERT INTO archive_parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      chunks: db.prepare<
        [string],
        ArchiveChunkRecord
      >(`SELECT body_id AS bodyId, first_id AS firstId, last_id AS lastId, kind,
        type, min_time AS minTime, max_time AS maxTime, count FROM archive_parts WHERE archive_id = ? ORDER BY first_id`),
      removeChunk: db.prepare<[string, number]>('DELETE FROM archive_parts WHERE archive_id = ? AND body_id = ?'),
      // A fight's review quotes its events, so it goes with them.
      noteDeleted: db.prepare<{ id: string; count: number }>(`UPDATE archives SET count = count - :count,
        deleted = deleted + :count, summary = iif(open, summary, json_remove(summary, '$.review')) WHERE id = :id`),
      removeChunks: db
        .prepare<[string], number>('DELETE FROM archive_parts WHERE archive_id = ? RETURNING body_id')
        .pluck(),
    };
  }

  write({ archives, receivedAt }: Commit): void {
    for (const [id, { header, eventIds, copies, pinned }] of archives) {
      this.#forget(id);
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
    this.#forget(id);
    this.#sql.progress.run(count, summary, updatedAt, id);
  }

  /** Does nothing if the archive has changed since its events were read. */
  annotate({ id, count, keys }: Annotation): void {
    this.#forget(id);
    this.#sql.annotate.run(JSON.stringify(keys), id, count);
  }

  addChunks(id: string, chunks: SealedChunk[]): void {
    this.#forget(id);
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
    const listed = this.#listed.get(id);
    const stored = listed ? undefined : this.#sql.get.get(id);
    if (!stored) return listed;
    const row = this.#withDeferred(stored);
    return { ...row, open: row.open === 1, pinned: row.pinned === 1, summary: JSON.parse(row.summary) };
  }

  /** Newest first, by event time. Like `chunks` and `estimate`, it must not be called inside a transaction. */
  list(category: ArchiveCategory): ArchiveRecord[] {
    const records: ArchiveRecord[] = [];
    for (const id of this.#sql.ids.all(category)) {
      const record = this.get(id);
      if (record?.open === false) this.#listed.set(id, record);
      if (record) records.push(record);
    }
    return records;
  }

  /** The ids of the finished fights that do not say whether they are trash. */
  unclassified(): string[] {
    return this.#sql.unclassified.all();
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

  #forget(id: string): void {
    this.#listed.delete(id);
    this.#estimates.clear();
  }

  estimate(category: ArchiveCategory): ArchiveUsage & { open: number } {
    const read = () => this.#sql.estimate.get(category) ?? { count: 0, open: 0, diskBytes: 0 };
    return getOrCreate(this.#estimates, category, read);
  }

  /** Those that are neither open nor pinned, oldest first. */
  oldestCaptures(count: number): Aged[] {
    return this.#sql.oldest.all('captures', count);
  }

  /** Likewise. `trash` is null for the fights that are not classified yet. */
  oldestFights(trash: 0 | 1 | null, count: number): Aged[] {
    return this.#sql.oldestFights.all(trash, count);
  }

  /** All that are neither open nor pinned, newest first. It reads every summary. */
  removable(category: ArchiveCategory): Removable[] {
    return this.#sql.removable.all(category);
  }

  remove(id: string): void {
    this.#lastChunks = undefined;
    for (const bodyId of this.#sql.removeChunks.all(id)) this.#bodies.remove(bodyId);
    this.#sql.remove.run(id);
    this.#forget(id);
  }
}
