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

export class StateTable implements SavedState {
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
    const value = this.#sql.get.get(namespace.name, key);
    return value === undefined ? undefined : JSON.parse(value);
  }

  list<Value>(namespace: StateNamespace<Value>): [string, Value, number][] {
    return this.#sql.list.all(namespace.name).map(([key, value, updatedAt]) => [key, JSON.parse(value), updatedAt]);
  }

  write({ state, receivedAt, forget = [] }: Commit): void {
    for (const [namespace, values] of state) {
      for (const [key, value] of values) {
        if (value === undefined) this.#sql.remove.run(namespace, key);
        else this.#sql.put.run(namespace, key, JSON.stringify(value), receivedAt);
      }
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
