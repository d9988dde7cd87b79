import type { Database } from 'better-sqlite3';
import {
  type Commit,
  GIVEN_FIGHT_IDS,
  PRODUCER_MEMORY_MS,
  PRODUCER_TOTALS,
  PRODUCERS,
  type SavedState,
  type StateNamespace,
} from '../../events/commit/commit.js';
import type { DeferredRow, DeferringTable, RowText } from './deferred-writes.js';

const rowKey = (space: string, key: string) => `${space}\n${key}`;
const splitKey = (joined: string) => {
  const at = joined.indexOf('\n');
  return [joined.slice(0, at), joined.slice(at + 1)] as const;
};
const textOf = (value: unknown) => (value === undefined ? null : JSON.stringify(value));

/** Only the readers may be called outside a transaction, since the rest do not see the deferred rows. */
export class StateTable implements SavedState, DeferringTable {
  deferred = new Map<string, DeferredRow>();
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      get: db.prepare<[string, string], string>('SELECT value FROM state WHERE space = ? AND key = ?').pluck(),
      list: db
        .prepare<[string], [string, string, number]>(
          'SELECT key, value, updated_at FROM state WHERE space = ? ORDER BY key',
        )
        .raw(),
      put: db.prepare<[string, string, string, number]>('INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)'),
      remove: db.prepare<[string, string]>('DELETE FROM state WHERE space = ? AND key = ?'),
      forget: db.prepare<[string, number]>('DELETE FROM state WHERE space = ? AND updated_at < ?'),
      forgetFightIds: db.prepare<[string, number]>(
        'DELETE FROM state WHERE space = ? AND updated_at < ? AND NOT EXISTS (SELECT 1 FROM archives WHERE id = key)',
      ),
    };
  }

  get<Value>(namespace: StateNamespace<Value>, key: string): Value | undefined {
    const { text = this.#sql.get.get(namespace.name, key) } = this.deferred.get(rowKey(namespace.name, key)) ?? {};
    return text ? JSON.parse(text) : undefined;
  }

  list<Value>({ name }: StateNamespace<Value>): [string, Value, number][] {
    const prefix = rowKey(name, '');
    const rows = this.#sql.list.all(name).filter(([key]) => !this.deferred.has(prefix + key));
    const storedCount = rows.length;
    for (const [key, { text, receivedAt }] of this.deferred) {
      if (text && key.startsWith(prefix)) rows.push([key.slice(prefix.length), text, receivedAt]);
    }
    // By bytes, as SQLite sorts, so that apply gets the same order whatever has been folded in.
    if (rows.length > storedCount) rows.sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return rows.map(([key, value, updatedAt]) => [key, JSON.parse(value), updatedAt]);
  }

  rowsAfter({ state, forget }: Commit): [string, RowText][] | undefined {
    if (forget) return undefined;
    return [...state].flatMap(([space, values]) =>
      [...values].map(([key, value]): [string, RowText] => [rowKey(space, key), textOf(value)]),
    );
  }

  stored(key: string): string | undefined {
    return this.#sql.get.get(...splitKey(key));
  }

  fold(key: string, { text, receivedAt }: DeferredRow): void {
    if (text) this.#sql.put.run(...splitKey(key), text, receivedAt);
    else this.#sql.remove.run(...splitKey(key));
  }

  write({ state, receivedAt, forget = [] }: Commit): void {
    for (const [space, values] of state) {
      for (const [key, value] of values) this.fold(rowKey(space, key), { text: textOf(value), receivedAt });
    }
    for (const namespace of forget) this.forget(namespace, receivedAt - PRODUCER_MEMORY_MS);
  }

  put<Value>(namespace: StateNamespace<Value>, key: string, value: Value, updatedAt: number): void {
    this.#sql.put.run(namespace.name, key, JSON.stringify(value), updatedAt);
  }

  remove(namespace: StateNamespace<unknown>, key: string): void {
    this.#sql.remove.run(namespace.name, key);
  }

  forget(namespace: StateNamespace<unknown>, unchangedSince: number): void {
    if (this.#sql.forget.run(namespace.name, unchangedSince).changes === 0 || namespace !== PRODUCERS) return;
    const totals = this.get(PRODUCER_TOTALS, '') ?? { bytes: Number.MAX_SAFE_INTEGER };
    this.put(PRODUCER_TOTALS, '', { ...totals, hasForgotten: true }, unchangedSince);
  }

  /** Frees the ids that producers gave, before this time, to fights that are gone. */
  forgetFightIds(givenBefore: number): void {
    this.#sql.forgetFightIds.run(GIVEN_FIGHT_IDS.name, givenBefore);
  }
}
