import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/harness.js';

/** What one would write by hand: a row an event, with indexes, queried in the same process. */
export function plainTable(lines) {
  const db = new Sqlite(join(scratchFolder(), 'plain.db'));
  onTestFinished(() => db.close());
  db.pragma('journal_mode = WAL');
  db.exec(`CREATE TABLE events (id INTEGER PRIMARY KEY, timestamp INTEGER, source TEXT, type TEXT, subject TEXT, data TEXT);
    CREATE INDEX by_type ON events (type, id); CREATE INDEX by_time ON events (timestamp)`);
  const insert = db.prepare('INSERT INTO events (timestamp, source, type, subject, data) VALUES (?, ?, ?, ?, ?)');
  db.transaction(() => {
    for (const line of lines) {
      const { timestamp, source, type, subject, data } = JSON.parse(line);
      insert.run(timestamp, source, type, subject, JSON.stringify(data));
    }
  })();
  db.pragma('wal_checkpoint(TRUNCATE)');
  return (sql, ...parameters) => db.prepare(sql).all(...parameters);
}
