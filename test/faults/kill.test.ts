import { appendFileSync, cpSync, statSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { runCommand, spawnRecorder, startCommand } from '../support/command.js';
import { eventually, openRecorder, postJson, readAll, scratchFolder } from '../support/harness.js';
import { BUNDLED, dataFolder, expectIntact, isLong, KiB, Ledger, noise, seeded, untilKilled, upTo } from './support.js';

const numberedLines = (first, count) =>
  upTo(count)
    .map((index) => `${JSON.stringify({ type: 'line', kind: 'log', data: { number: first + index } })}\n`)
    .join('');

function expectLines(events, count) {
  expect(events.find(({ data }, index) => data.number !== index)).toBeUndefined();
  expect(events.length).toBe(count);
}

/** Kills a command a moment after it first touches a file of the data directory. */
async function killAfterTouching(file, data, args, delayMs) {
  const watcher = watch(data);
  const touched = new Promise((resolve) => watcher.on('change', (_, name) => name === file && resolve()));
  const command = startCommand([...args, '--data', data]);
  await Promise.race([touched, command.exited]);
  watcher.close();
  if (delayMs > 0) await setTimeout(delayMs);
  return command.stop('SIGKILL');
}

it('keeps each acknowledged event once and in order through kills under sealing, retention and a followed file', async () => {
  const random = seeded('serve');
  const path = join(scratchFolder(), 'game.ndjson');
  writeFileSync(path, '');
  const data = dataFolder({
    retention: { kinds: { data: { maxBytes: 256 * KiB } } },
    connectors: [{ type: 'file', name: 'followed', path }],
  });
  const ledgers = ['a', 'b', 'c'].map((name) => new Ledger(name));
  const seen = [];
  const cursor = { afterId: 0 };
  let lines = 0;

  /** Returns whether there is more. */
  async function read(call, timeoutMs) {
    const page = await call('events_wait', {
      ...cursor,
      types: ['entry'],
      count: 1000,
      maxBytes: 256 * KiB,
      timeoutMs,
    });
    expect(page.historyLost, `after ${cursor.afterId}, with ${seen.length} events read`).toBe(false);
    seen.push(...page.events);
    Object.assign(cursor, { afterId: page.lastId, streamId: page.streamId });
    return page.hasMore;
  }

  for (const round of upTo(isLong ? 1000 : 8)) {
    const { url, call, stop } = await spawnRecorder(data, [], BUNDLED);
    // On a busy machine, a round may be too short for any request. So each side gets a turn before the delay starts.
    while (await read(call, 0));
    for (const ledger of ledgers) expect((await ledger.send(url)).status).toBe(200);
    const flood = upTo(40).map((index) => ({ type: 'flood', data: { text: noise(`${round} ${index}`, 1000) } }));
    const working = Promise.all([
      ...ledgers.map((ledger) => untilKilled(async () => expect((await ledger.send(url)).status).toBe(200))),
      untilKilled(async () => {
        appendFileSync(path, numberedLines(lines, 20));
        lines += 20;
        await postJson(`${url}/v1/events`, flood);
      }),
      untilKilled(() => read(call)),
    ]);
    await Promise.race([working, setTimeout(20 + random(isLong ? 400 : 900))]);
    expect((await stop('SIGKILL')).code).toBeNull();
    await working;
  }

  const { url, call } = await spawnRecorder(data);
  for (const ledger of ledgers) await ledger.send(url);
  const entries = await readAll(call, { types: ['entry'] });
  for (const ledger of ledgers) ledger.expectIn(entries);
  // What a reader saw before a kill is still there under the same id, and its cursor passed over nothing.
  expect(JSON.stringify(seen) === JSON.stringify(entries.filter(({ id }) => id <= cursor.afterId))).toBe(true);
  await eventually(async () => expect((await call('events_stats', { types: ['line'] })).matched).toBe(lines));
  expectLines(await readAll(call, { types: ['line'] }), lines);
  expect(await call('query_events', { types: ['flood'], afterId: 0 })).toMatchObject({ historyLost: true });
  await expectIntact(data);
  console.info(`${entries.length} acknowledged events and ${lines} lines`);
});

it('completes an import that was killed again and again, storing each line once', async () => {
  const random = seeded('import');
  const rounds = isLong ? 25 : 4;
  const lines = rounds * 20_000;
  const path = join(scratchFolder(), 'night.ndjson');
  writeFileSync(path, numberedLines(0, lines));
  const data = dataFolder();
  for (const _ of upTo(rounds)) await killAfterTouching('afterlog.db-wal', data, ['import', path], 100 + random(400));

  const { stdout, stderr } = await runCommand(['import', path, '--json', '--data', data]);
  expect(stdout, stderr).toContain('"skipped":0');
  await expectIntact(data);
  expectLines(await (await openRecorder({}, data)).all(), lines);
  console.info(`${JSON.parse(stdout).events} of ${lines} lines were left for the last run`);
});

it('opens a store whose creation was killed', async () => {
  const random = seeded('creation');
  const sizes = new Set();
  for (const _ of upTo(isLong ? 40 : 6)) {
    const data = dataFolder();
    const file = ['afterlog.db', 'afterlog.db-wal'][random(2)];
    await killAfterTouching(file, data, ['serve', '--port', '0'], random(30));
    sizes.add(statSync(join(data, 'afterlog.db-wal'), { throwIfNoEntry: false })?.size);
    const { recorder, push } = await openRecorder({}, data);
    expect(await push([{ type: 'note' }])).toMatchObject({ stored: 1, lastId: 1 });
    expect(await recorder.upkeep.verify()).toMatchObject({ events: 1, problems: [] });
    await recorder.close();
  }
  console.info(`Bytes of write-ahead log at the kills: ${[...sizes].map((size) => size ?? 'none').join(', ')}`);
});

function withDatabase(data, use) {
  const db = new Sqlite(join(data, 'afterlog.db'));
  const result = use(db);
  db.close();
  return result;
}

function copyOf(data) {
  const copy = scratchFolder();
  cpSync(data, copy, { recursive: true });
  return copy;
}

it('opens, whole, a store whose migration was killed', async () => {
  const random = seeded('migration');
  const old = await openRecorder();
  for (const round of upTo(12)) {
    await old.push(upTo(3000).map((n) => ({ type: 'sample', timestamp: round, data: { n } })));
    await old.recorder.upkeep.settle();
  }
  const inWindow = async ({ all }) => (await all({ since: 7, before: 7 })).map(({ id }) => id);
  const expected = await inWindow(old);
  expect(expected).toHaveLength(3000);
  await old.recorder.close();
  withDatabase(old.data, (db) =>
    db.exec(`DROP TABLE segments; DROP TABLE pools; DROP INDEX fights_by_trash;
      ALTER TABLE log DROP folded_through; PRAGMA user_version = 2`),
  );

  const versions = [];
  for (const round of upTo(isLong ? 40 : 4)) {
    const data = copyOf(old.data);
    await killAfterTouching('afterlog.db-wal', data, ['serve', '--port', '0'], round % 2 ? random(40) : 0);
    versions.push(withDatabase(copyOf(data), (db) => db.pragma('user_version', { simple: true })));
    const migrated = await openRecorder({}, data);
    expect(await inWindow(migrated)).toEqual(expected);
    expect(await migrated.recorder.upkeep.verify()).toMatchObject({ events: 36_000, problems: [] });
    await migrated.recorder.close();
  }
  console.info(
    `${versions.filter((version) => version < 4).length} of ${versions.length} kills cut the migration short`,
  );
});
