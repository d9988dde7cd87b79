import { crc32 } from 'node:zlib';
import type { Database } from 'better-sqlite3';
import { getOrCreate } from '../../common/collections.js';
import type { Commit } from '../../events/commit/commit.js';
import type { Kind } from '../../events/event.js';
import { type Block, blockOf } from '../codec/block.js';
import { openRawBody, parseRawBody, type RawBody, rawBodyOf, weightOf, writeRawBody } from '../codec/raw-row.js';
import type { SkippedIds } from './skipped-ids.js';

const SMALL_ROW_EVENTS = 64;

/** A commit that is not sealed yet. It is kept as bytes, and parsed only when it is read. */
export class RawRow {
  readonly count: number;
  readonly archiveIds: string[];
  readonly types = new Map<Kind, Set<string>>();
  #content: RawBody | undefined;
  #block: Block | undefined;

  constructor(
    readonly seq: number,
    readonly lastId: number,
    readonly receivedAt: number,
    readonly body: Buffer,
    { events, archived }: RawBody,
  ) {
    this.count = events.length;
    this.archiveIds = archived.map(({ archiveId }) => archiveId);
    const newSet = () => new Set<string>();
    for (const { kind, type } of events) getOrCreate(this.types, kind, newSet).add(type);
  }

  get firstId(): number {
    return this.lastId - this.count + 1;
  }

  get content(): RawBody {
    this.#content ??= parseRawBody(this.body);
    return this.#content;
  }

  /** Only small rows are cached. A large row opens quickly, and keeping its events would slow garbage collection. */
  get block(): Block {
    if (this.count > SMALL_ROW_EVENTS) return openRawBody(this.body).block;
    this.#block ??= blockOf(this.content.events);
    return this.#block;
  }

  *kindsAndTypes(): Iterable<{ kind: Kind; type: string }> {
    for (const [kind, types] of this.types) for (const type of types) yield { kind, type };
  }
}

/** The ids of a raw row that failed its checksum. */
export interface DamagedRow {
  firstId: number;
  lastId: number;
}

interface StoredRow {
  seq: number;
  lastId: number;
  receivedAt: number;
  crc: number;
  body: Buffer;
}

/** The raw rows, on disk and mirrored in memory. Each write returns a function that updates the mirror after commit. */
export class Tail {
  readonly streamId: string;
  readonly rows: RawRow[] = [];
  readonly damaged: DamagedRow[] = [];
  /** The total of `weightOf` over the rows. */
  bytes = 0;
  diskBytes = 0;
  count = 0;
  lastId: number;
  sealedThrough: number;
  /** The last id of the last damaged row. Its types are unknown, so the loss is reported for every filter. */
  readonly damagedThrough: number;
  readonly #sql;

  constructor(db: Database, skippedIds: SkippedIds) {
    this.#sql = {
      add: db.prepare('INSERT INTO raw_rows (last_id, received_at, crc, body) VALUES (?, ?, ?, ?)'),
      remove: db.prepare<[number]>('DELETE FROM raw_rows WHERE seq <= ?'),
      advance: db.prepare<[number, number]>('UPDATE log SET sealed_through = ?, damaged_through = ?'),
    };
    this.streamId = String(db.prepare('SELECT stream_id FROM log').pluck().get());
    this.sealedThrough = Number(db.prepare('SELECT sealed_through FROM log').pluck().get());
    this.lastId = this.sealedThrough;
    const stored = db.prepare<[], StoredRow>(
      'SELECT seq, last_id AS lastId, received_at AS receivedAt, crc, body FROM raw_rows ORDER BY seq',
    );
    for (const { seq, lastId, receivedAt, crc, body } of stored.iterate()) {
      if (crc32(body) === crc) this.#push(new RawRow(seq, lastId, receivedAt, body, parseRawBody(body)));
      else this.damaged.push({ firstId: Math.max(this.lastId, skippedIds.lastBelow(lastId)) + 1, lastId });
      this.lastId = lastId;
    }
    this.lastId = Math.max(this.lastId, skippedIds.lastBelow(Number.POSITIVE_INFINITY));
    this.damagedThrough =
      this.damaged.at(-1)?.lastId ?? Number(db.prepare('SELECT damaged_through FROM log').pluck().get());
  }

  write(commit: Commit): () => void {
    const content = rawBodyOf(commit);
    if (content.events.length === 0 && content.archived.length === 0) return () => {};
    const lastId = this.lastId + content.events.length;
    const body = writeRawBody(content);
    const seq = Number(this.#sql.add.run(lastId, commit.receivedAt, crc32(body), body).lastInsertRowid);
    return () => this.#push(new RawRow(seq, lastId, commit.receivedAt, body, content));
  }

  /** The oldest rows, up to and including the one that brings their total weight to `bytes`. Their ids are consecutive. */
  oldest(bytes: number): RawRow[] {
    let weight = 0;
    const last = this.rows.findIndex(({ body, count, lastId }, index) => {
      weight += weightOf(body, count);
      return weight >= bytes || this.rows[index + 1]?.firstId !== lastId + 1;
    });
    return this.rows.slice(0, last + 1);
  }

  /** Removes the oldest rows, up to and including `row`, once they are sealed. */
  removeThrough(row: RawRow): () => void {
    this.#sql.remove.run(row.seq);
    this.#sql.advance.run(row.lastId, this.damagedThrough);
    return () => {
      for (const { body, count } of this.rows.splice(0, this.rows.indexOf(row) + 1)) {
        this.bytes -= weightOf(body, count);
        this.diskBytes -= body.length;
        this.count -= count;
      }
      this.sealedThrough = row.lastId;
    };
  }

  #push(row: RawRow): void {
    this.rows.push(row);
    this.bytes += weightOf(row.body, row.count);
    this.diskBytes += row.body.length;
    this.count += row.count;
    this.lastId = row.lastId;
  }
}
