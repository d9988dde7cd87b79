import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { numbered, numbersOf, postBatch } from '../contract/promises.js';
import { spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, readAll, scratchFolder } from '../support/harness.js';

afterEach(() => vi.useRealTimers());

function copyOf(data) {
  const copy = scratchFolder();
  cpSync(data, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

const overwrite = (copy, data) => cpSync(copy, data, { recursive: true, preserveTimestamps: true });

function replace(copy, data) {
  rmSync(data, { recursive: true });
  renameSync(copyOf(copy), data);
}

const backUp = async ({ recorder }) => (await recorder.upkeep.backup(scratchFolder())).directory;

async function copyStopped({ recorder, data }) {
  await recorder.close();
  return copyOf(data);
}

/** Release 0.1.0 wrote nothing beside the database. */
const asReleased = (save) => async (live) => {
  const copy = await save(live);
  rmSync(join(copy, 'afterlog.stopped'), { force: true });
  return copy;
};

/** Stores 100 events and a reader's cursor after them, and stops. */
async function recordAndRead(data, from) {
  const { push, call, recorder } = await openRecorder({}, data);
  await push(numbered(from, 100));
  const { lastId, streamId } = await call('events_wait', { timeoutMs: 0 });
  await recorder.close();
  return { afterId: lastId, streamId };
}

async function expectToldAndGiven({ call }, { afterId, streamId }, numbers) {
  for (const cursor of [{ afterId }, { afterId, streamId }]) {
    const page = await call('events_wait', { ...cursor, count: 500, maxBytes: 1 << 20 });
    expect(page.historyLost).toBe(true);
    expect(numbersOf(page.events)).toEqual(numbers);
    expect(await call('query_events', { afterId: page.lastId })).toMatchObject({ historyLost: false, count: 0 });
  }
}

describe.each([
  ['a backup, in place of the directory', backUp, replace],
  ['a backup, over the files', backUp, overwrite],
  ['a copy of a stopped directory, in place of it', copyStopped, replace],
  ['a copy of a stopped directory, over its files', copyStopped, overwrite],
  ["the first release's backup", asReleased(backUp), replace],
])('restoring %s', (_, save, restore) => {
  it('reuses no id, even the second time, and tells the readers of what was undone', async () => {
    const first = await openRecorder();
    const { data } = first;
    await first.push(numbered(0, 100));
    const copy = await save(first);
    await first.recorder.close();
    const beforeRestore = await recordAndRead(data, 100);
    expect(beforeRestore.afterId).toBe(200);
    restore(copy, data);
    const betweenRestores = await recordAndRead(data, 200);
    restore(copy, data);

    const restored = await openRecorder({}, data);
    await restored.push(numbered(300, 150));
    const fresh = numbersOf(numbered(300, 150));
    await expectToldAndGiven(restored, beforeRestore, fresh);
    await restored.recorder.upkeep.settle();
    const later = await restored.reopen();
    await expectToldAndGiven(later, betweenRestores, fresh);
    expect(await later.call('query_events', { afterId: 100 })).toMatchObject({ historyLost: false });
    expect(await later.recorder.upkeep.verify()).toMatchObject({ events: 250, problems: [] });
  });
});

it('reuses no id after a backup of an empty store is restored', async () => {
  const first = await openRecorder();
  const copy = await backUp(first);
  await first.recorder.close();
  const cursor = await recordAndRead(first.data, 0);
  const restored = await openRecorder({}, copy);
  await restored.push(numbered(0, 1));
  await expectToldAndGiven(restored, cursor, [0]);
});

it.each([
  ['behind', 0],
  ['centuries ahead', Date.UTC(2500, 0)],
])('reuses no id, and keeps ids exact, with a clock that is %s', async (_, now) => {
  const first = await openRecorder();
  await first.push(numbered(0, 1));
  const copy = await backUp(first);
  await first.recorder.close();
  const cursor = await recordAndRead(first.data, 1);
  vi.useFakeTimers({ toFake: ['Date'], now });
  const restored = await openRecorder({}, copy);
  const { lastId } = await restored.push(numbered(0, 2));
  expect(Number.isSafeInteger(lastId)).toBe(true);
  await expectToldAndGiven(restored, cursor, [0, 1]);
});

it('tells a subscription, a reader that was behind and a producer of a restore', async () => {
  const first = await openRecorder();
  const as = (seq) => ({ producer: { name: 'game', seq } });
  await first.call('events_subscribe', { name: 'steps' });
  await first.push(numbered(0, 1), as(0));
  const copy = await backUp(first);
  await first.push(numbered(1, 1), as(1));

  const { call, push } = await openRecorder({}, copy);
  const waitOn = (cursor) => call('events_wait', { subscription: 'steps', ...cursor });
  expect(await waitOn({})).toMatchObject({ count: 1, gaps: [{ reason: expect.stringMatching(/restored.* id 1 /) }] });
  const told = await waitOn({ afterId: 2 });
  expect(told).toMatchObject({ historyLost: true, count: 0 });
  await expect(push(numbered(2, 1), as(2))).rejects.toMatchObject({
    code: 'sequence_gap',
    message: expect.stringContaining('new producer name'),
  });
  await push(numbered(1, 1), as(1));
  const next = await waitOn({ afterId: told.lastId });
  expect(next).toMatchObject({ historyLost: false, events: [{ data: { n: 1 } }] });
  expect(next).not.toHaveProperty('gaps');
});

it('reuses no id after the write-ahead log is lost, and reports no loss after a mere kill', async () => {
  const data = scratchFolder();
  const first = await spawnRecorder(data);
  await postBatch(first, numbered(0, 100));
  const { lastId: afterId, streamId } = await first.call('events_wait', { timeoutMs: 0 });
  await first.stop('SIGKILL');

  const withoutLog = copyOf(data);
  rmSync(join(withoutLog, 'afterlog.db-wal'));
  const cut = await openRecorder({}, withoutLog);
  await cut.push(numbered(100, 150));
  await expectToldAndGiven(cut, { afterId, streamId }, numbersOf(numbered(100, 150)));
  expect((await cut.call('query_events', { afterId: 0 })).gaps).toMatchObject([
    { reason: expect.stringContaining('power') },
  ]);

  expect((await runInProcess(['verify', '--data', data])).code).toBe(0);
  const killed = await openRecorder({}, data);
  await killed.push(numbered(100, 1));
  const page = await killed.call('events_wait', { afterId, streamId });
  expect(page).toMatchObject({ historyLost: false, count: 1 });
  expect(page).not.toHaveProperty('gaps');
  expect(await readAll(killed.call)).toHaveLength(101);
});
