import type { Database } from 'better-sqlite3';
import { leadersOf } from '../../common/collections.js';
import { KiB } from '../../common/limits.js';
import { type Commit, stateNamespace } from '../../events/commit/commit.js';
import type { DeferredRow, DeferringTable } from './deferred-writes.js';
import type { StateTable } from './state-table.js';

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

/** About 4,000 sources, since status reads them all. */
const MAX_TABLE_BYTES = 256 * KiB;
const BYTES = 'octet_length(name) + coalesce(octet_length(last_problem), 0) + 40';
const FORGOTTEN = stateNamespace<number>('sources-forgotten');

function countsIn({ text, receivedAt }: DeferredRow) {
  const [stored = 0, throttled = 0, rejected = 0] = (text ?? '').split(',').map(Number);
  return { stored, throttled, rejected, lastReceivedAt: receivedAt };
}

export class SourceTable implements DeferringTable {
  /** Each is a list of the source's counts: stored, throttled and rejected. */
  deferred = new Map<string, DeferredRow>();
  mayHaveGrown = true;
  readonly #sql;
  readonly #state: StateTable;

  constructor(db: Database, state: StateTable) {
    this.#state = state;
    this.#sql = {
      add: db.prepare<[string, number, number, number, number, number, string | null]>(`
        INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
          stored = stored + excluded.stored, throttled = throttled + excluded.throttled,
          rejected = rejected + excluded.rejected, live = live OR excluded.live,
          last_received_at = excluded.last_received_at, last_problem = coalesce(excluded.last_problem, last_problem)`),
      setCounts: db.prepare(
        'UPDATE sources SET stored = ?, throttled = ?, rejected = ?, last_received_at = ? WHERE name = ?',
      ),
      get: db.prepare<[string], SourceRecord>(`SELECT ${COLUMNS} FROM sources WHERE name = ?`),
      list: db.prepare<[], SourceRecord>(`SELECT ${COLUMNS} FROM sources ORDER BY last_received_at DESC, name`),
      live: db.prepare<[number], SourceRecord>(
        `SELECT ${COLUMNS} FROM sources WHERE live OR NOT stored ORDER BY last_received_at DESC, name LIMIT +?`,
      ),
      bytes: db.prepare<[], number>(`SELECT total(${BYTES}) FROM sources`).pluck(),
      sizes: db.prepare<[], { name: string; events: number; lastAt: number; bytes: number }>(
        `SELECT name, stored + throttled + rejected AS events, last_received_at AS lastAt, ${BYTES} AS bytes FROM sources`,
      ),
      keepOnly: db.prepare<[string]>('DELETE FROM sources WHERE name NOT IN (SELECT value FROM json_each(?))'),
      clearProblems: db.prepare('UPDATE sources SET last_problem = NULL'),
      forget: db.prepare<[number]>('DELETE FROM sources WHERE last_received_at < ?'),
    };
  }

  write({ sources, receivedAt }: Commit): void {
    for (const [name, { stored, throttled, rejected, live, lastProblem }] of sources) {
      this.mayHaveGrown ||= lastProblem !== undefined || !this.#sql.get.get(name);
      this.#sql.add.run(name, stored, throttled, rejected, Number(live), receivedAt, lastProblem ?? null);
    }
  }

  rowsAfter({ sources }: Commit): [string, string][] | undefined {
    const rows: [string, string][] = [];
    for (const [name, { stored, throttled, rejected, live, lastProblem }] of sources) {
      const known = this.get(name);
      if (!known || (live && !known.live) || (lastProblem ?? known.lastProblem) !== known.lastProblem) return undefined;
      rows.push([name, [known.stored + stored, known.throttled + throttled, known.rejected + rejected].join()]);
    }
    return rows;
  }

  /** Its rows are too short to be patched. */
  stored(): undefined {}

  fold(name: string, row: DeferredRow): void {
    const { stored, throttled, rejected, lastReceivedAt } = countsIn(row);
    this.#sql.setCounts.run(stored, throttled, rejected, lastReceivedAt, name);
  }

  get(name: string): SourceRecord | undefined {
    const [record, row] = [this.#sql.get.get(name), this.deferred.get(name)];
    return record && row ? { ...record, ...countsIn(row) } : record;
  }

  /** The most recently active source first. */
  list(): SourceRecord[] {
    return this.#withDeferred(this.#sql.list.all());
  }

  /** The most recently active of the sources that are not imports. */
  live(count: number): SourceRecord[] {
    const records = this.#withDeferred(this.#sql.live.all(count));
    return records.filter(({ live, stored }) => live || !stored).slice(0, count);
  }

  #withDeferred(records: SourceRecord[]): SourceRecord[] {
    const deferred = [...this.deferred.keys()].flatMap((name) => this.get(name) ?? []);
    const all = [...deferred, ...records.filter(({ name }) => !this.deferred.has(name))];
    return all.sort((a, b) => b.lastReceivedAt - a.lastReceivedAt || (a.name < b.name ? -1 : 1));
  }

  /** How many times a source's totals were dropped, for its silence or to make room. */
  get forgotten(): number {
    return this.#state.get(FORGOTTEN, '') ?? 0;
  }

  /** Used after a deletion, because a problem's message may quote the deleted text. */
  clearProblems(): void {
    this.#sql.clearProblems.run();
  }

  forget(silentSince: number): void {
    this.#countForgotten(this.#sql.forget.run(silentSince).changes);
  }

  /** Halves the table if it has outgrown its room. It keeps the busiest sources and the latest. */
  trim(roomBytes: number): void {
    const maxBytes = Math.min(roomBytes, MAX_TABLE_BYTES);
    if (this.mayHaveGrown && (this.#sql.bytes.get() ?? 0) > maxBytes) {
      const busiest = this.#sql.sizes.all().sort((a, b) => b.events - a.events || a.lastAt - b.lastAt);
      const latest = busiest.toSorted((a, b) => b.lastAt - a.lastAt);
      const kept = leadersOf([busiest, latest], maxBytes / 2, ({ bytes }) => bytes);
      this.#countForgotten(this.#sql.keepOnly.run(JSON.stringify([...kept].map(({ name }) => name))).changes);
    }
    this.mayHaveGrown = false;
  }

  #countForgotten(count: number): void {
    if (count > 0) this.#state.put(FORGOTTEN, '', this.forgotten + count, Date.now());
  }
}
