import type { Database } from 'better-sqlite3';
import { groupBy } from '../../common/collections.js';
import { codeOf } from '../../common/errors.js';
import type { Kind, RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { SealedChunk, SealedSegment } from '../codec/chunk-writer.js';
import type { ColumnBlock } from '../codec/column-block.js';
import type { BodyTable } from './body-table.js';
import type { TypeTable } from './type-table.js';

export interface ChunkRecord {
  segment: number;
  firstId: number;
  lastId: number;
  typeId: number;
  maxTime: number;
  receivedAt: number;
  count: number;
  bytes: number;
  bodyId: number;
}

/** Ids strictly between these two. */
export interface IdRange {
  afterId: number;
  beforeId: number;
}

type Pruning = IdRange & { since: number; before: number; typeIds: string | null; segments: number };

const COLUMNS = `segment, first_id AS firstId, last_id AS lastId, type_id AS typeId, chunks.max_time AS maxTime,
  received_at AS receivedAt, count, bytes, body_id AS bodyId`;

const CHUNK_MAY_MATCH = `last_id > :afterId AND first_id < :beforeId
  AND chunks.max_time >= :since AND chunks.min_time <= :before
  AND (:typeIds IS NULL OR type_id IN (SELECT value FROM json_each(:typeIds)))`;

/** A segment's id is its last event id, so the search ends at the first segment whose id reaches `beforeId`. */
const SEGMENT_MAY_MATCH = `id > :afterId
  AND id <= coalesce((SELECT min(id) FROM segments WHERE id >= :beforeId), :beforeId)
  AND segments.max_time >= :since AND segments.min_time <= :before`;

export class ChunkTable {
  readonly #sql;
  readonly #bodies: BodyTable;
  readonly #types: TypeTable;

  constructor(db: Database, bodies: BodyTable, types: TypeTable) {
    this.#bodies = bodies;
    this.#types = types;
    // The unary plus stops SQLite from planning the statement again for each value of the limit.
    const inNextSegments = (order: string) =>
      db.prepare<Pruning, ChunkRecord>(`SELECT ${COLUMNS} FROM chunks WHERE ${CHUNK_MAY_MATCH} AND segment IN (
        SELECT id FROM segments WHERE ${SEGMENT_MAY_MATCH}
          AND EXISTS (SELECT 1 FROM chunks WHERE segment = id AND ${CHUNK_MAY_MATCH})
        ORDER BY id ${order} LIMIT +:segments) ORDER BY segment ${order}`);
    this.#sql = {
      add: db.prepare('INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      widenSegment: db.prepare<[number, number, number]>(`INSERT INTO segments VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET min_time = min(min_time, excluded.min_time), max_time = max(max_time, excluded.max_time)`),
      removeEmptySegment: db.prepare<[number]>(
        'DELETE FROM segments WHERE id = ? AND NOT EXISTS (SELECT 1 FROM chunks WHERE segment = id)',
      ),
      oldestFirst: inNextSegments('ASC'),
      newestFirst: inNextSegments('DESC'),
      oldest: db.prepare<{ kind: Kind }, ChunkRecord>(`SELECT ${COLUMNS} FROM chunks
        WHERE segment = (SELECT min(segment) FROM chunks WHERE kind = :kind) AND kind = :kind`),
      remove: db.prepare<[number, number]>('DELETE FROM chunks WHERE segment = ? AND first_id = ?'),
    };
  }

  add({ lastId: segment, receivedAt, chunks }: SealedSegment): void {
    for (const chunk of chunks) {
      const { firstId, lastId, kind, minTime, maxTime, count, body } = chunk;
      const typeId = this.#types.addChunk(chunk, receivedAt);
      const size = [count, body.length, this.#bodies.add(chunk)];
      this.#sql.add.run(segment, firstId, lastId, typeId, kind, minTime, maxTime, receivedAt, ...size);
      this.#sql.widenSegment.run(segment, minTime, maxTime);
    }
  }

  /** The chunks that may match, grouped by segment, from the first `segments` segments that have any. */
  nextSegments(selection: Selection, range: IdRange, newestFirst: boolean, segments: number): ChunkRecord[][] {
    const admitted = this.#types.admittedBy(selection);
    if (admitted.length === 0) return [];
    const typeIds = admitted.length < this.#types.list().length ? JSON.stringify(admitted.map(({ id }) => id)) : null;
    const [{ afterId, beforeId }, { since, before }] = [range, selection];
    const statement = newestFirst ? this.#sql.newestFirst : this.#sql.oldestFirst;
    const chunks = statement.all({ afterId, beforeId, since, before, typeIds, segments });
    return [...groupBy(chunks, ({ segment }) => segment).values()];
  }

  /** A damaged chunk gives undefined and is recorded as lost history. It stays on disk for `verify` to report. */
  open(chunk: ChunkRecord, once: boolean): ColumnBlock | undefined {
    try {
      return this.#bodies.open(chunk.bodyId, once);
    } catch (error) {
      if (codeOf(error) !== 'corrupt_data') throw error;
      this.#types.recordLoss(chunk.typeId, chunk.lastId, chunk.maxTime);
      return undefined;
    }
  }

  /** A kind's chunks in its oldest segment: what retention removes in one step. */
  oldestOf(kind: Kind): ChunkRecord[] {
    return this.#sql.oldest.all({ kind });
  }

  remove(chunk: ChunkRecord): void {
    this.#drop(chunk);
    this.#types.recordLoss(chunk.typeId, chunk.lastId, chunk.maxTime);
  }

  /** Replaces a chunk with the events that remain after a deletion. */
  replace(chunk: ChunkRecord, kept: SealedChunk[], deleted: RecordedEvent[]): void {
    this.#drop(chunk);
    this.add({ lastId: chunk.segment, receivedAt: chunk.receivedAt, chunks: kept });
    this.#types.recordLoss(
      chunk.typeId,
      deleted.at(-1)?.id ?? 0,
      Math.max(...deleted.map(({ timestamp }) => timestamp)),
    );
  }

  #drop({ segment, firstId, typeId, count, bytes, bodyId }: ChunkRecord): void {
    this.#sql.remove.run(segment, firstId);
    this.#sql.removeEmptySegment.run(segment);
    this.#bodies.remove(bodyId);
    this.#types.resize(typeId, -count, -bytes);
  }
}
