import type { Database } from 'better-sqlite3';
import { MiB } from '../../common/limits.js';
import type { CommitTarget } from '../../events/commit/commit.js';
import { openDatabase } from '../tables/database.js';

type Row = (string | number | null)[];

/** Everything that apply needs to resume from one journal entry. It contains no events of the log. */
export interface Snapshot {
  lastId: number;
  takenAt: number;
  types: { kind: string; type: string }[];
  state: Row[];
  sources: Row[];
  /** The open archives. A snapshot has none of their events, so a node that starts from it counts those as deleted. */
  archives: Row[];
}

export function takeSnapshot(db: Database, store: CommitTarget): Snapshot {
  const rows = (sql: string) => db.prepare<[], Row>(sql).raw().all();
  const stored = db.prepare<[], Snapshot['types'][number]>('SELECT kind, type FROM types').all();
  return {
    lastId: store.lastId,
    takenAt: Date.now(),
    types: [...stored, ...store.typesInUse()].map(({ kind, type }) => ({ kind, type })),
    state: rows('SELECT * FROM state'),
    sources: rows('SELECT * FROM sources'),
    archives: rows(
      'SELECT id, category, started_at, updated_at, pinned, count + deleted, summary FROM archives WHERE open',
    ),
  };
}

/** Initializes an unused store from a snapshot, recording all earlier events as lost. */
export function restoreSnapshot(path: string, streamId: string, snapshot: Snapshot): void {
  const { lastId, takenAt, types, state, sources, archives } = snapshot;
  const db = openDatabase(path, 'full', MiB);
  const runEach = (sql: string, rows: Row[]) => {
    const statement = db.prepare(sql);
    for (const row of rows) statement.run(row);
  };
  try {
    db.transaction(() => {
      runEach('UPDATE log SET stream_id = ?, sealed_through = ?', [[streamId, lastId]]);
      runEach(
        'INSERT OR IGNORE INTO types (kind, type, lost_through, lost_until) VALUES (?, ?, ?, ?)',
        types.map(({ kind, type }) => [kind, type, lastId, takenAt]),
      );
      runEach('INSERT INTO state VALUES (?, ?, ?, ?)', state);
      runEach('INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)', sources);
      runEach(
        `INSERT INTO archives (id, category, started_at, updated_at, pinned, deleted, summary, open)
          VALUES (?, ?, ?, ?, ?, ?, ?, 1)`,
        archives,
      );
    })();
  } finally {
    db.close();
  }
}
