import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { noise, numbered, postBatch } from '../contract/promises.js';
import { BOSS, damageLine, TANK, victoryLine } from '../support/act-lines.js';
import { runCommand, spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, scratchFolder } from '../support/harness.js';

const PAGE = 4096;

const databaseIn = (data) => join(data, 'afterlog.db');
const filesOf = (data) => readdirSync(data).map((name) => [name, readFileSync(join(data, name), 'base64')]);
const run = (data, ...args) => runInProcess([...args, '--data', data]);
const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A stopped store with a fight, a subscription, three sealed segments and a raw row. */
async function recorded() {
  const { push, call, all, importBytes, recorder, data } = await openRecorder();
  await call('events_subscribe', { name: 'all' });
  await importBytes(`${damageLine(0, TANK, BOSS, 9)}\n${victoryLine(1000)}\n`);
  for (const type of ['first', 'second', 'third']) {
    await push([...numbered(0, 3), ...noise(4, 4000, { type, kind: 'telemetry' })]);
    await recorder.upkeep.settle();
  }
  await push(numbered(3, 2));
  const events = await all();
  await recorder.close();
  return { data, events };
}

function select(data, sql) {
  const db = new Sqlite(databaseIn(data));
  const values = db.prepare(sql).pluck().all();
  db.close();
  return values;
}

function zeroPages(data, numbers) {
  const bytes = readFileSync(databaseIn(data));
  for (const number of numbers) bytes.fill(0, (number - 1) * PAGE, number * PAGE);
  writeFileSync(databaseIn(data), bytes);
}

const zeroWhere = (condition) => (data) =>
  zeroPages(data, select(data, `SELECT pageno FROM dbstat WHERE ${condition}`));
const cutOff = (bytes) => (data) => truncateSync(databaseIn(data), statSync(databaseIn(data)).size - bytes);

describe.each([
  ['its last 4 KiB cut off', cutOff(PAGE), /cut short.*A chunk with 4 (\w+) events/s],
  [
    'zeros in its last 4 KiB',
    (data) => zeroPages(data, [statSync(databaseIn(data)).size / PAGE]),
    /A chunk with 4 (\w+) events/,
  ],
  ['zeros in its first page', (data) => zeroPages(data, [1]), /first page is damaged/],
  ['zeros in the list of chunks and types', zeroWhere("name IN ('chunks', 'types', 'segments')"), /an index/],
  ['zeros in the page that leads to all chunks', zeroWhere("name = 'bodies' AND pagetype = 'internal'"), /compressed/],
  ['zeros in its saved state', zeroWhere("name IN ('state', 'log')"), /subscriptions/],
])('a database with %s', (_, damage, cause) => {
  it('is named as damaged, exported and rescued, and stays as it is', async () => {
    const { data, events } = await recorded();
    damage(data);
    const before = filesOf(data);

    const verified = await run(data, 'verify', '--json');
    expect(verified).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    // Which chunk lies in the last page is up to SQLite. No other damage here may cost an event.
    const [, lostType] = cause.exec(verified.stderr);
    const intact = events.filter(({ type }) => type !== lostType);
    expect(JSON.parse(verified.stdout)).toMatchObject({ ok: false, events: intact.length });
    const exported = await run(data, 'export');
    expect(exported).toMatchObject({ code: 0, stderr: expect.stringMatching(cause) });
    expect(parseLines(exported.stdout)).toEqual(intact);
    const folder = join(scratchFolder(), 'rescued');
    expect((await run(data, 'rescue', folder)).stdout).toContain(`Rescued ${intact.length} events and 1 archive`);
    expect(filesOf(data)).toEqual(before);

    const { all, call, push, recorder } = await openRecorder({}, folder);
    expect(await all()).toEqual(intact);
    if (lostType) expect(await call('query_events', { afterId: 0 })).toMatchObject({ historyLost: true });
    expect((await call('combat_recording_list')).encounters).toMatchObject([{ outcome: 'kill' }]);
    expect((await push(numbered(0, 1))).lastId).toBeGreaterThan(events.at(-1).id);
    await recorder.upkeep.settle();
    expect(await recorder.upkeep.verify()).toMatchObject({ events: intact.length + 1, problems: [] });
  });
});

it('rescues the settings and subscriptions, but no deleted event, and refuses a used folder or a running recorder', async () => {
  const { data } = await recorded();
  writeFileSync(join(data, 'afterlog.json'), '{"throttleMs":7}');
  const live = await openRecorder({}, data);
  await live.call('events_delete', { types: ['second'] });
  const kept = await live.all();
  const folder = scratchFolder();
  expect((await run(data, 'rescue', folder)).stderr).toMatch(/in use.*stop/);
  await live.recorder.close();
  zeroWhere("name = 'chunks'")(data);
  expect((await run(data, 'rescue', data)).stderr).toMatch(/not empty/);

  await run(data, 'rescue', folder);
  const { call, recorder } = await openRecorder({}, folder);
  expect(recorder.configuration.settings.throttleMs).toBe(7);
  const page = await call('events_wait', { subscription: 'all', includeImported: true, maxBytes: 1 << 20 });
  expect(page.events).toEqual(kept);
});

it('exports what has expired from a damaged store, since its copy removes nothing', async () => {
  const { data, events } = await recorded();
  zeroPages(data, [2]);
  writeFileSync(join(data, 'afterlog.json'), '{"retention":{"maxCount":1},"nats":{"url":"nats://127.0.0.1:1"}}');
  expect(parseLines((await run(data, 'export')).stdout)).toEqual(events);
});

it('names a file of 0 bytes, and does not record over it', async () => {
  const { data } = await recorded();
  truncateSync(databaseIn(data));
  for (const args of [['verify'], ['export'], ['rescue', scratchFolder()], ['status']]) {
    expect(await run(data, ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('empty (0 bytes)') });
  }
  expect((await run(data, 'verify')).stderr).not.toContain('index');
  expect(statSync(databaseIn(data)).size).toBe(0);
});

it('names a database that is missing, and does not create one', async () => {
  const { data } = await recorded();
  rmSync(databaseIn(data));
  const before = filesOf(data);
  for (const command of ['verify', 'export']) {
    expect(await run(data, command)).toMatchObject({ code: 1, stderr: expect.stringContaining('db is missing') });
  }
  expect(filesOf(data)).toEqual(before);
});

it('rescues what a crash left in the write-ahead log, even beside a file of 0 bytes', async () => {
  const data = scratchFolder();
  const crashed = await spawnRecorder(data);
  for (const from of [0, 5]) await postBatch(crashed, numbered(from, 5));
  await crashed.stop('SIGKILL');
  for (const damage of [cutOff(PAGE), () => truncateSync(databaseIn(data))]) {
    damage(data);
    const before = filesOf(data);
    expect(parseLines((await run(data, 'export')).stdout)).toMatchObject(numbered(0, 10));
    expect(filesOf(data)).toEqual(before);
  }
});

it('names a damaged page as the cause when it opens, reads or writes', async () => {
  const { data } = await recorded();
  const damagedCopy = (damage) => {
    const copy = scratchFolder();
    cpSync(data, copy, { recursive: true });
    damage(copy);
    return openRecorder({}, copy);
  };
  const message = expect.stringMatching(/damaged.*afterlog rescue/);
  for (const damage of [cutOff(PAGE), zeroWhere("name = 'raw_rows'")]) {
    await expect(damagedCopy(damage)).rejects.toMatchObject({ code: 'corrupt_data', message });
  }
  const { push, recorder, data: copy } = await damagedCopy(zeroWhere("name IN ('sources', 'segments')"));
  await expect(push(numbered(0, 1))).rejects.toMatchObject({ code: 'storage_failed', message });
  await recorder.close();
  expect(await run(copy, 'call', 'query_events', 'afterId=0')).toMatchObject({ code: 1, stderr: message });
});

it.skipIf(process.platform === 'win32')('exports a read-only folder, and names it when it must write', async () => {
  const { data, events } = await recorded();
  for (const name of readdirSync(data)) chmodSync(join(data, name), 0o444);
  chmodSync(data, 0o555);
  onTestFinished(() => chmodSync(data, 0o700));
  // Nothing is read-only to root.
  const user = { uid: process.getuid() || 65_534 };
  const [exported, served] = await Promise.all(
    [['export'], ['serve', '--port', '0']].map((args) => runCommand([...args, '--data', data], user)),
  );
  expect(parseLines(exported.stdout), exported.stderr).toEqual(events);
  expect(served).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
});
