import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder } from '../support/harness.js';

function withDatabase(data, change) {
  const db = new Sqlite(join(data, 'afterlog.db'));
  change(db);
  db.close();
}

function flipBit(data, table, where) {
  withDatabase(data, (db) => {
    const { rowid, body } = db.prepare(`SELECT rowid AS rowid, body FROM ${table} WHERE ${where}`).get();
    body[body.length - 5] ^= 1;
    db.prepare(`UPDATE ${table} SET body = ? WHERE rowid = ?`).run(body, rowid);
  });
}

it('loses only the chunk in which a bit flipped, and says so', async () => {
  const { push, recorder, data } = await openRecorder();
  await push([
    { type: 'chat', data: { message: 'intact' } },
    { type: 'note', data: { text: 'damaged' } },
  ]);
  await recorder.upkeep.settle();
  await recorder.close();
  flipBit(data, 'bodies', "id = (SELECT body_id FROM chunks WHERE kind = 'data')");

  const { code, stderr } = await runInProcess(['verify', '--data', data]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/1 note events, ids 2 to 2, is corrupt/);
  const { call } = await openRecorder({}, data);
  expect(await call('query_events', { afterId: 0 })).toMatchObject({ historyLost: true, events: [{ type: 'chat' }] });
  expect(await call('query_events', { types: ['chat'] })).toMatchObject({ historyLost: false, count: 1 });
  expect(await call('events_stats')).toMatchObject({ matched: 1, historyLost: true });
});

it('loses only the raw row in which a bit flipped, and still says so after sealing', async () => {
  const first = await openRecorder();
  for (const type of ['a', 'b', 'c']) await first.push([{ type }]);
  await first.recorder.close();
  flipBit(first.data, 'raw_rows', 'last_id = 2');

  const second = await openRecorder({}, first.data);
  expect((await second.recorder.upkeep.verify()).problems).toEqual([
    expect.stringMatching(/events 2 to 2 are corrupt/),
  ]);
  await second.recorder.upkeep.settle();
  const { call } = await second.reopen();
  expect(await call('query_events', { afterId: 0 })).toMatchObject({
    historyLost: true,
    events: [{ id: 1 }, { id: 3 }],
  });
});

it('refuses a store from a newer version, and leaves it untouched', async () => {
  const { recorder, data } = await openRecorder();
  await recorder.close();
  withDatabase(data, (db) => db.pragma('user_version = 99'));
  const before = readFileSync(join(data, 'afterlog.db'));
  await expect(openRecorder({}, data)).rejects.toMatchObject({ code: 'newer_store' });
  expect(readFileSync(join(data, 'afterlog.db')).equals(before)).toBe(true);
});

it('lets only one recorder hold a directory', async () => {
  const { data, push } = await openRecorder();
  await expect(openRecorder({}, data)).rejects.toMatchObject({ code: 'locked' });
  expect(await push([{ type: 'still here' }])).toMatchObject({ stored: 1 });
});
