import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import type { ArchiveCategory, ArchiveHeader, Commit } from '../../events/commit/commit.js';
import type { Data, Kind } from '../../events/event.js';
import type { SealedChunk } from '../codec/chunk-writer.js';
import type { BodyTable } from './body-table.js';
import type { Disk } from './database.js';

export interface ArchiveRecord extends ArchiveHeader {
  id: string;
  pinned: boolean;
  /** Receipt time of its last change, from which its age counts. */
  updatedAt: number;
  /** Events in it, sealed or not. */
  count: number;
  /** Events that were deleted from it. Its summary still counts them. */
  deleted: number;
  /** Compressed, of what is sealed so far. */
  bytes: number;
}

export interface PartRecord {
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

type Removable = Pick<ArchiveRecord, 'id' | 'updatedAt'> & Pick<ArchiveUsage, 'diskBytes'>;

type Row = Omit<ArchiveRecord, 'open' | 'pinned' | 'summary'> & { open: number; pinned: number; summary: string };

const COLUMNS =
  'id, category, started_at AS startedAt, updated_at AS updatedAt, open, pinned, count, deleted, bytes, summary';

export class ArchiveTable {
  readonly #sql;
  readonly #bodies: BodyTable;
  readonly #disk: Disk;
  /** Checked against their JSON, so never stale. Parsing is half the cost of listing a thousand fights. */
  readonly #summaries = new Map<string, { json: string; summary: Data }>();
  /** A large capture has thousands, and is read a packet at a time. Dropped on every change of parts. */
  #lastParts: { id: string; parts: PartRecord[] } | undefined;

  constructor(db: Database, bodies: BodyTable, disk: Disk) {
    this.#bodies = bodies;
    this.#disk = disk;
    this.#sql = {
      put: db.prepare(`INSERT INTO archives (id, category, started_at, updated_at, open, summary) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET started_at = excluded.started_at, updated_at = excluded.updated_at,
          open = excluded.open, summary = excluded.summary`),
      count: db.prepare<[number, string]>('UPDATE archives SET count = count + ? WHERE id = ?'),
      pin: db.prepare<[number, string]>('UPDATE archives SET pinned = ? WHERE id = ?'),
      grow: db.prepare('UPDATE archives SET bytes = bytes + ?, disk_bytes = disk_bytes + ? WHERE id = ?'),
      get: db.prepare<[string], Row>(`SELECT ${COLUMNS} FROM archives WHERE id = ?`),
      list: db.prepare<[string], Row>(
        `SELECT ${COLUMNS} FROM archives WHERE category = ? ORDER BY started_at DESC, rowid DESC`,
      ),
      // Summaries are small, but a thousand of them must not be charged to the event log.
      usage: db.prepare<[string], ArchiveUsage>(`SELECT count(*) AS count,
        total(disk_bytes + summary_bytes) AS diskBytes FROM archives INDEXED BY archives_by_age WHERE category = ?`),
      oldest: db.prepare<[string, number], Removable>(`SELECT id, updated_at AS updatedAt,
        disk_bytes + summary_bytes AS diskBytes FROM archives WHERE category = ? AND NOT open AND NOT pinned
        ORDER BY updated_at, started_at LIMIT +?`),
      remove: db.prepare<[string]>('DELETE FROM archives WHERE id = ?'),
      addPart: db.prepare('INSERT INTO archive_parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      parts: db.prepare<[string], PartRecord>(`SELECT body_id AS bodyId, first_id AS firstId, last_id AS lastId, kind,
        type, min_time AS minTime, max_time AS maxTime, count FROM archive_parts WHERE archive_id = ? ORDER BY first_id`),
      removePart: db.prepare<[string, number]>('DELETE FROM archive_parts WHERE archive_id = ? AND body_id = ?'),
      noteDeleted: db.prepare<{ id: string; count: number }>(
        'UPDATE archives SET count = count - :count, deleted = deleted + :count WHERE id = :id',
      ),
      removeParts: db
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

  addParts(id: string, chunks: SealedChunk[]): void {
    this.#lastParts = undefined;
    // It may have been removed while its events were being sealed.
    if (!this.#sql.get.get(id)) return;
    const usedBefore = this.#disk.usedBytes;
    let bytes = 0;
    for (const chunk of chunks) {
      const { firstId, lastId, kind, type, minTime, maxTime, count, body } = chunk;
      this.#sql.addPart.run(id, this.#bodies.add(chunk), firstId, lastId, kind, type, minTime, maxTime, count);
      bytes += body.length;
    }
    this.#sql.grow.run(bytes, this.#disk.usedBytes - usedBefore, id);
  }

  /** A finished archive that is left with no events goes too, since its summary was made of them. */
  replacePart(id: string, part: PartRecord, kept: SealedChunk[]): void {
    const usedBefore = this.#disk.usedBytes;
    const bytes = this.#bodies.bytesOf(part.bodyId);
    this.#sql.removePart.run(id, part.bodyId);
    this.#bodies.remove(part.bodyId);
    this.#sql.grow.run(-bytes, this.#disk.usedBytes - usedBefore, id);
    this.#sql.noteDeleted.run({ id, count: part.count - sumOf(kept, ({ count }) => count) });
    this.addParts(id, kept);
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

  /** Not to be called inside a transaction that writes here. */
  parts(id: string): readonly PartRecord[] {
    if (this.#lastParts?.id !== id) this.#lastParts = { id, parts: this.#sql.parts.all(id) };
    return this.#lastParts.parts;
  }

  #toRecord(row: Row): ArchiveRecord {
    let parsed = this.#summaries.get(row.id);
    if (parsed?.json !== row.summary) {
      parsed = { json: row.summary, summary: JSON.parse(row.summary) };
      this.#summaries.set(row.id, parsed);
    }
    return { ...row, open: row.open === 1, pinned: row.pinned === 1, summary: parsed.summary };
  }

  usage(category: ArchiveCategory): ArchiveUsage {
    return this.#sql.usage.get(category) ?? { count: 0, diskBytes: 0 };
  }

  /** In the order in which retention would remove them. */
  oldestRemovable(category: ArchiveCategory, count: number): Removable[] {
    return this.#sql.oldest.all(category, count);
  }

  remove(id: string): void {
    this.#lastParts = undefined;
    for (const bodyId of this.#sql.removeParts.all(id)) this.#bodies.remove(bodyId);
    this.#sql.remove.run(id);
    this.#summaries.delete(id);
  }
}
