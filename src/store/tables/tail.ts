import { crc32 } from 'node:zlib';
import type { Database } from 'better-sqlite3';
import { getOrCreate } from '../../common/collections.js';
import type { Commit } from '../../events/commit/commit.js';
import type { Kind, RecordedEvent } from '../../events/event.js';
import { type Block, eventsOf } from '../codec/block.js';
import { refsOf } from '../codec/chunk-writer.js';
import {
  type Membership,
  membershipsOf,
  membersOf,
  openRawBody,
  splitIntoRows,
  weightOf,
  writeRawBody,
} from '../codec/raw-row.js';
import type { Change, DeferredWrites } from './deferred-writes.js';
import type { SkippedIds } from './skipped-ids.js';

type Stream = { kind: Kind; type: string };

function streamsOf(events: Stream[]): Stream[] {
  const kindsOfType = new Map<string, Kind[]>();
  const noKinds = (): Kind[] => [];
  for (const { kind, type } of events) {
    const kinds = getOrCreate(kindsOfType, type, noKinds);
    if (!kinds.includes(kind)) kinds.push(kind);
  }
  return [...kindsOfType].flatMap(([type, kinds]) => kinds.map((kind) => ({ kind, type })));
}

/** A commit that is not sealed yet. It is kept as bytes, and parsed only when it is read. */
export class RawRow {
  readonly count: number;
  readonly archiveIds: string[];
  /** Each kind and type that it holds. */
  readonly streams: Stream[];
  #content: { events: RecordedEvent[]; archived: Membership[] } | undefined;

  constructor(
    readonly seq: number,
    readonly lastId: number,
    readonly receivedAt: number,
    readonly body: Buffer,
    events: Stream[],
    archived: Membership[],
  ) {
    this.count = events.length;
    this.archiveIds = archived.map(({ archiveId }) => archiveId);
    this.streams = streamsOf(events);
  }

  get firstId(): number {
    return this.lastId - this.count + 1;
  }

  /** Not cached: a large row opens quickly, and keeping its columns would slow garbage collection. */
  get block(): Block {
    return openRawBody(this.body).block;
  }

  /** Cached, so a scan reads a large row as a block instead. */
  get events(): RecordedEvent[] {
    return this.#parse().events;
  }

  eventsOfArchive(id: string): RecordedEvent[] {
    const membership = this.archiveIds.includes(id) && this.#parse().archived.find(({ archiveId }) => archiveId === id);
    return membership ? membership.copies.concat(membersOf(this.events, membership)) : [];
  }

  #parse() {
    if (this.#content) return this.#content;
    const { archived, block } = openRawBody(this.body);
    this.#content = { archived, events: eventsOf(block) };
    return this.#content;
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
  #lastSeq: number;

  /** Hands `deferred` the changes that were not folded in before the last stop. */
  constructor(db: Database, skippedIds: SkippedIds, deferred: DeferredWrites) {
    this.#sql = {
      add: db.prepare('INSERT INTO raw_rows VALUES (?, ?, ?, ?, ?)'),
      remove: db.prepare<[number]>('DELETE FROM raw_rows WHERE seq <= ?'),
      advance: db.prepare<[number, number]>('UPDATE log SET sealed_through = ?, damaged_through = ?'),
      markFolded: db.prepare<[number]>('UPDATE log SET folded_through = ?'),
    };
    const ofLog = (column: string) => db.prepare(`SELECT ${column} FROM log`).pluck().get();
    const foldedThrough = Number(ofLog('folded_through'));
    this.streamId = String(ofLog('stream_id'));
    this.sealedThrough = Number(ofLog('sealed_through'));
    this.lastId = this.sealedThrough;
    this.#lastSeq = foldedThrough;
    const stored = db.prepare<[], StoredRow>(
      'SELECT seq, last_id AS lastId, received_at AS receivedAt, crc, body FROM raw_rows ORDER BY seq',
    );
    for (const { seq, lastId, receivedAt, crc, body } of stored.all()) {
      if (crc32(body) === crc) {
        const { block, archived, changes = [] } = openRawBody<Change>(body);
        this.#push(new RawRow(seq, lastId, receivedAt, body, refsOf(block), archived));
        if (seq > foldedThrough) deferred.replay(changes, receivedAt);
      } else this.damaged.push({ firstId: Math.max(this.lastId, skippedIds.lastBelow(lastId)) + 1, lastId });
      this.lastId = lastId;
      this.#lastSeq = Math.max(this.#lastSeq, seq);
    }
    this.lastId = Math.max(this.lastId, skippedIds.lastBelow(Number.POSITIVE_INFINITY));
    this.damagedThrough = this.damaged.at(-1)?.lastId ?? Number(ofLog('damaged_through'));
  }

  /** A large commit takes several rows, so it needs a transaction. */
  write(commit: Commit, changes: Change[] = []): () => void {
    const [{ receivedAt }, memberships] = [commit, membershipsOf(commit)];
    if (commit.events.length + memberships.length + changes.length === 0) return () => {};
    let lastId = this.lastId;
    const rows = splitIntoRows(commit.events, memberships).map(({ events, archived }) => {
      const seq = ++this.#lastSeq;
      lastId += events.length;
      const body = writeRawBody({ archived, changes: changes.length > 0 ? changes : undefined, events });
      this.#sql.add.run(seq, lastId, receivedAt, crc32(body), body);
      return new RawRow(seq, lastId, receivedAt, body, events, archived);
    });
    return () => {
      for (const row of rows) this.#push(row);
    };
  }

  /** Notes that the changes of all rows so far have been made. */
  markFolded(): void {
    this.#sql.markFolded.run(this.#lastSeq);
  }

  /** The place in `rows` of the first that reaches beyond this id. */
  placeAfter(id: number): number {
    let [low, high] = [0, this.rows.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.rows[middle]?.lastId ?? 0) > id) high = middle;
      else low = middle + 1;
    }
    return low;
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
