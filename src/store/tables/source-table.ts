import type { Database } from 'better-sqlite3';
import type { Commit } from '../../events/commit/commit.js';

/** Running totals, which retention does not lower. */
export interface SourceRecord {
  name: string;
  stored: number;
  throttled: number;
  rejected: number;
  /** 0 if the source has only ever sent imported events. */
  live: number;
  lastReceivedAt: number;
  lastProblem: string | null;
}

const COLUMNS =
  'name, stored, throttled, rejected, live, last_received_at AS lastReceivedAt, last_problem AS lastProblem';

export class SourceTable {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      add: db.prepare<[string, number, number, number, number, number, string | null]>(`
        INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
          stored = stored + excluded.stored, throttled = throttled + excluded.throttled,
          rejected = rejected + excluded.rejected, live = live OR excluded.live,
          last_received_at = excluded.last_received_at, last_problem = coalesce(excluded.last_problem, last_problem)`),
      get: db.prepare<[string], SourceRecord>(`SELECT ${COLUMNS} FROM sources WHERE name = ?`),
      list: db.prepare<[], SourceRecord>(`SELECT ${COLUMNS} FROM sources ORDER BY last_received_at DESC, name`),
      clearProblems: db.prepare('UPDATE sources SET last_problem = NULL'),
      forget: db.prepare<[number]>('DELETE FROM sources WHERE last_received_at < ?'),
    };
  }

  write({ sources, receivedAt }: Commit): void {
    for (const [name, { stored, throttled, rejected, live, lastProblem }] of sources) {
      this.#sql.add.run(name, stored, throttled, rejected, Number(live), receivedAt, lastProblem ?? null);
    }
  }

  get(name: string): SourceRecord | undefined {
    return this.#sql.get.get(name);
  }

  /** The most recently active source first. */
  list(): SourceRecord[] {
    return this.#sql.list.all();
  }

  /** Used after a deletion, because a problem's message may quote the deleted text. */
  clearProblems(): void {
    this.#sql.clearProblems.run();
  }

  forget(silentSince: number): void {
    this.#sql.forget.run(silentSince);
  }
}
