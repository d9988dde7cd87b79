import type { Database } from 'better-sqlite3';
import { leadersOf, sumOf } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import { isBuiltIn } from '../../events/catalog.js';
import type { Kind } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { TypeShare } from '../codec/chunk-writer.js';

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

const MAX_FIELD_LENGTH = 64;
const COLUMNS = `id, kind, type, fields, last_received_at AS lastReceivedAt, lost_through AS lostThrough,
  lost_until AS lostUntil, count, bytes`;

/** The name of the row that holds the losses of all of a kind's forgotten types. No event has this type. */
export const FORGOTTEN_TYPES = '';

/** With its entry in the index. */
export const rowBytesOf = ({ type, fields }: TypeRecord) => 2 * type.length + fields.length + 64;

export function mergeFields(known: string[], more: Iterable<string>): string[] {
  return [...new Set([...known, ...more])]
    .filter((field) => field.length <= MAX_FIELD_LENGTH)
    .slice(0, LIMITS.listedFields);
}

export class TypeTable {
  readonly #sql;
  /** Cleared on every write, so that it cannot hold changes that were rolled back. */
  #cached: TypeRecord[] | undefined;

  constructor(db: Database) {
    this.#sql = {
      list: db.prepare<[], TypeRecord>(`SELECT ${COLUMNS} FROM types`),
      // A type that was forgotten may return, so a new row inherits the losses of the row named `heirOf`.
      ensure: db.prepare<{ kind: Kind; type: string; heirOf: string }, TypeRecord>(`
        INSERT INTO types (kind, type, lost_through, lost_until)
        SELECT :kind, :type, coalesce(max(lost_through), 0), coalesce(max(lost_until), 0)
        FROM types WHERE kind = :kind AND type = :heirOf
        ON CONFLICT DO UPDATE SET kind = kind RETURNING ${COLUMNS}`),
      remove: db.prepare<[number]>('DELETE FROM types WHERE id = ?'),
      find: db.prepare<[Kind, string], Pick<TypeRecord, 'id' | 'fields'>>(
        'SELECT id, fields FROM types WHERE kind = ? AND type = ?',
      ),
      add: db.prepare<[number, number, number, number]>(
        'UPDATE types SET count = count + ?, bytes = bytes + ?, last_received_at = max(last_received_at, ?) WHERE id = ?',
      ),
      setFields: db.prepare<[string, number]>('UPDATE types SET fields = ? WHERE id = ?'),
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

  /** Whether an event after the cursor and from `since` on, of a type that the selection admits, may have been removed. */
  lostAfter(selection: Selection, afterId: number, since: number): boolean {
    const mayBeForgotten = (kind: Kind, type: string) =>
      !isBuiltIn(type) && !this.list().some((row) => row.kind === kind && row.type === type);
    return this.list().some((row) => {
      if (row.lostThrough <= afterId || row.lostUntil < since) return false;
      if (row.type !== FORGOTTEN_TYPES || !selection.types) return selection.admits(row);
      return selection.types.some(
        (type) => selection.admits({ kind: row.kind, type }) && mayBeForgotten(row.kind, type),
      );
    });
  }

  /** The types to forget: if those with no events left have outgrown their room, all but the latest. */
  surplus(roomBytes: number): TypeRecord[] {
    const empty = this.list().filter(({ count, type }) => count === 0 && type !== FORGOTTEN_TYPES && !isBuiltIn(type));
    if (sumOf(empty, rowBytesOf) <= roomBytes) return [];
    const latest = empty.toSorted((a, b) => b.lastReceivedAt - a.lastReceivedAt);
    const kept = leadersOf([latest], roomBytes / 2, rowBytesOf);
    return empty.filter((row) => !kept.has(row));
  }

  forget({ id, kind, lostThrough, lostUntil }: TypeRecord): void {
    this.#sql.remove.run(id);
    this.recordLoss(this.ensure(kind, FORGOTTEN_TYPES).id, lostThrough, lostUntil);
  }

  ensure(kind: Kind, type: string): TypeRecord {
    const record = this.#sql.ensure.get({ kind, type, heirOf: isBuiltIn(type) ? type : FORGOTTEN_TYPES });
    if (!record) throw new Error(`The type ${type} was not saved`);
    return record;
  }

  /** Returns the type's id. */
  add(kind: Kind, share: TypeShare, bytes: number, receivedAt: number): number {
    this.#cached = undefined;
    const record = this.#sql.find.get(kind, share.type) ?? this.ensure(kind, share.type);
    this.#sql.add.run(share.count, bytes, receivedAt, record.id);
    const known: string[] = JSON.parse(record.fields);
    const isNew = [...share.fields].some((field) => !known.includes(field));
    if (isNew) this.#sql.setFields.run(JSON.stringify(mergeFields(known, share.fields)), record.id);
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
