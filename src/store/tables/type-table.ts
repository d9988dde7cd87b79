import type { Database } from 'better-sqlite3';
import type { Kind } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { SealedChunk } from '../codec/chunk-writer.js';

/** One kind and type, with the totals of its sealed events. */
export interface TypeRecord {
  id: number;
  kind: Kind;
  type: string;
  /** A JSON list. */
  fields: string;
  lastReceivedAt: number;
  /** The highest id and the latest timestamp among its removed events. */
  lostThrough: number;
  lostUntil: number;
  count: number;
  bytes: number;
}

export const MAX_FIELDS = 40;
const MAX_FIELD_LENGTH = 64;
const COLUMNS = `id, kind, type, fields, last_received_at AS lastReceivedAt, lost_through AS lostThrough,
  lost_until AS lostUntil, count, bytes`;

export function mergeFields(known: string[], more: Iterable<string>): string[] {
  return [...new Set([...known, ...more])].filter((field) => field.length <= MAX_FIELD_LENGTH).slice(0, MAX_FIELDS);
}

export class TypeTable {
  readonly #sql;
  /** Cleared on every write, so that it cannot hold changes that were rolled back. */
  #cached: TypeRecord[] | undefined;

  constructor(db: Database) {
    this.#sql = {
      list: db.prepare<[], TypeRecord>(`SELECT ${COLUMNS} FROM types`),
      ensure: db.prepare<[Kind, string], TypeRecord>(
        `INSERT INTO types (kind, type) VALUES (?, ?) ON CONFLICT DO UPDATE SET kind = kind RETURNING ${COLUMNS}`,
      ),
      seen: db.prepare<[string, number, number]>(
        'UPDATE types SET fields = ?, last_received_at = max(last_received_at, ?) WHERE id = ?',
      ),
      resize: db.prepare<[number, number, number]>(
        'UPDATE types SET count = count + ?, bytes = bytes + ? WHERE id = ?',
      ),
      lose: db.prepare<[number, number, number]>(
        'UPDATE types SET lost_through = max(lost_through, ?), lost_until = max(lost_until, ?) WHERE id = ?',
      ),
    };
  }

  /** Do not call this inside a transaction that writes this table: a rollback would leave the cache wrong. */
  list(): readonly TypeRecord[] {
    this.#cached ??= this.#sql.list.all();
    return this.#cached;
  }

  admittedBy(selection: Selection): TypeRecord[] {
    return this.list().filter(selection.admits);
  }

  /** Returns the type's id. */
  addChunk({ kind, type, fields, count, body }: SealedChunk, receivedAt: number): number {
    const record = this.#sql.ensure.get(kind, type);
    if (!record) throw new Error(`The type ${type} was not saved`);
    this.#sql.seen.run(JSON.stringify(mergeFields(JSON.parse(record.fields), fields)), receivedAt, record.id);
    this.resize(record.id, count, body.length);
    return record.id;
  }

  resize(id: number, count: number, bytes: number): void {
    this.#cached = undefined;
    this.#sql.resize.run(count, bytes, id);
  }

  recordLoss(id: number, throughId: number, untilTime: number): void {
    this.#cached = undefined;
    this.#sql.lose.run(throughId, untilTime, id);
  }
}
