import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder } from '../support/harness.js';

const SECOND_MAP_AT = 821 * 4096;
const INNER_PAGE_OF_TABLE = 5;

it("finds no damage in one of SQLite's pointer maps that begins as a page of a tree does", async () => {
  const { recorder, data } = await openRecorder();
  await recorder.close();
  const path = join(data, 'afterlog.db');
  const db = new Database(path);
  db.exec(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000)
    INSERT INTO audit SELECT NULL, n, 'owner', 'note', 'done', hex(zeroblob(1500)), 1 FROM numbers`);
  db.close();
  expect(readFileSync(path)[SECOND_MAP_AT]).toBe(INNER_PAGE_OF_TABLE);
  expect(await runInProcess(['verify', '--data', data])).toMatchObject({ code: 0, stderr: '' });
});
