import type { Database } from 'better-sqlite3';
import { groupBy } from '../../common/collections.js';
import { codeOf } from '../../common/errors.js';
import type { Kind } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { EventRef, SealedChunk, SealedSegment } from '../codec/chunk-writer.js';
import type { ColumnBlock } from '../codec/column-block.js';
import type { BodyTable } from './body-table.js';
import type { TypeTable } from './type-table.js';

export interface ChunkRecord {
  segment: number;
  firstId: number;
  lastId: number;
  /** `POOL` if several types share the chunk. */
  typeId: number;
  kind: Kind;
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

/** The events of one type in a chunk. */
interface Member {
  typeId: number;
  count: number;
  lastId: number;
}

export const POOL = 0;

/** A pool's bytes are shared out by count. */
const bytesOf = (count: number, chunk: { count: number; bytes: number }) =>
  Math.floor((chunk.bytes * count) / chunk.count);

type Pruning = IdRange & { since: number; before: number; typeIds: string | null; kinds: string; segments: number };

const COLUMNS = `segment, first_id AS firstId, last_id AS lastId, type_id AS typeId, kind, chunks.max_time AS maxTime,
  received_at AS receivedAt, count, bytes, body_id AS bodyId`;

const CHUNK_MAY_MATCH = `last_id > :afterId AND first_id < :beforeId
  AND chunks.max_time >= :since AND chunks.min_time <= :before
  AND (:typeIds IS NULL OR type_id IN (SELECT value FROM json_each(:typeIds))
    OR type_id = ${POOL} AND instr(:kinds, kind) AND EXISTS (SELECT 1 FROM pools, json_each(type_ids)
      WHERE pools.body_id = chunks.body_id AND value IN (SELECT value FROM json_each(:typeIds))))`;

/** A segment's id is its last event id, so the search ends at the first segment whose id reaches `beforeId`. */
const SEGMENT_MAY_MATCH = `id > :afterId
  AND id <= coalesce((SELECT min(id) FROM segments WHERE id >= :beforeId), :beforeId)
  AND segments.max_time >= :since AND segments.min_time <= :before`;

export class ChunkTable {
  readonly #sql;
  readonly #bodies: BodyTable;
  readonly #types: TypeTable;
  readonly #removals = new Map<Kind, number>();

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
      addPool: db.prepare('INSERT INTO pools VALUES (?, ?, ?, ?)'),
      pool: db.prepare<[number], string[]>('SELECT type_ids, counts, last_ids FROM pools WHERE body_id = ?').raw(),
      removePool: db.prepare<[number]>('DELETE FROM pools WHERE body_id = ?'),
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
    for (const chunk of chunks) this.list(segment, receivedAt, chunk, this.#bodies.add(chunk));
  }

  /** Adds a chunk whose body is stored already. */
  list(segment: number, receivedAt: number, chunk: SealedChunk, bodyId: number): void {
    const { firstId, lastId, kind, types, minTime, maxTime, count, body } = chunk;
    const size = { count, bytes: body.length };
    const typeIds = types.map((share) => this.#types.add(kind, share, bytesOf(share.count, size), receivedAt));
    const typeId = types.length > 1 ? POOL : typeIds[0];
    this.#sql.add.run(segment, firstId, lastId, typeId, kind, minTime, maxTime, receivedAt, count, body.length, bodyId);
    this.#sql.widenSegment.run(segment, minTime, maxTime);
    if (typeId !== POOL) return;
    const lists = [typeIds, types.map((share) => share.count), types.map((share) => share.lastId - firstId)];
    this.#sql.addPool.run(bodyId, ...lists.map((list) => JSON.stringify(list)));
  }

  /** Rises whenever events of this kind are removed. */
  removalsOf(kind: Kind): number {
    return this.#removals.get(kind) ?? 0;
  }

  /** The chunks that may match, grouped by segment, from the first `segments` segments that have any. */
  nextSegments(selection: Selection, range: IdRange, newestFirst: boolean, segments: number): ChunkRecord[][] {
    const admitted = this.#types.admittedBy(selection);
    if (admitted.length === 0) return [];
    const typeIds = admitted.length < this.#types.list().length ? JSON.stringify(admitted.map(({ id }) => id)) : null;
    const [{ afterId, beforeId }, { since, before }] = [range, selection];
    const statement = newestFirst ? this.#sql.newestFirst : this.#sql.oldestFirst;
    const kinds = [...new Set(admitted.map(({ kind }) => kind))].join();
    const chunks = statement.all({ afterId, beforeId, since, before, typeIds, kinds, segments });
    return [...groupBy(chunks, ({ segment }) => segment).values()];
  }

  /** A damaged chunk gives undefined and is recorded as lost history. It stays on disk for `verify` to report. */
  open(chunk: ChunkRecord, once: boolean): ColumnBlock | undefined {
    try {
      return this.#bodies.open(chunk.bodyId, once);
    } catch (error) {
      if (codeOf(error) !== 'corrupt_data') throw error;
      this.#recordLoss(chunk);
      return undefined;
    }
  }

  /** A kind's chunks in its oldest segment: what retention removes in one step. */
  oldestOf(kind: Kind): ChunkRecord[] {
    return this.#sql.oldest.all({ kind });
  }

  remove(chunk: ChunkRecord): void {
    this.#recordLoss(chunk);
    this.#drop(chunk);
  }

  /** Replaces a chunk with the events that remain after a deletion. */
  replace(chunk: ChunkRecord, kept: SealedChunk[], deleted: EventRef[]): void {
    this.#drop(chunk);
    this.add({ lastId: chunk.segment, receivedAt: chunk.receivedAt, chunks: kept });
    for (const [type, events] of groupBy(deleted, (event) => event.type)) {
      const maxTime = Math.max(...events.map(({ block, row }) => block.timestamps[row] ?? 0));
      this.#types.recordLoss(this.#types.ensure(chunk.kind, type).id, events.at(-1)?.id ?? 0, maxTime);
    }
  }

  #membersOf(chunk: ChunkRecord): Member[] {
    if (chunk.typeId !== POOL) return [chunk];
    const lists = (this.#sql.pool.get(chunk.bodyId) ?? []).map((list): number[] => JSON.parse(list));
    const [typeIds = [], counts = [], lastIds = []] = lists;
    return typeIds.map((typeId, nth) => ({
      typeId,
      count: counts[nth] ?? 0,
      lastId: chunk.firstId + (lastIds[nth] ?? 0),
    }));
  }

  #recordLoss(chunk: ChunkRecord): void {
    for (const { typeId, lastId } of this.#membersOf(chunk)) this.#types.recordLoss(typeId, lastId, chunk.maxTime);
  }

  #drop(chunk: ChunkRecord): void {
    const { segment, firstId, kind, bodyId } = chunk;
    for (const { typeId, count } of this.#membersOf(chunk)) this.#types.resize(typeId, -count, -bytesOf(count, chunk));
    this.#sql.remove.run(segment, firstId);
    this.#sql.removePool.run(bodyId);
    this.#sql.removeEmptySegment.run(segment);
    this.#bodies.remove(bodyId);
    this.#removals.set(kind, this.removalsOf(kind) + 1);
  }
}
