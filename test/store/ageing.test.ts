import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { BOSS, damageLine, TANK, victoryLine } from '../support/act-lines.js';
import { openRecorder } from '../support/harness.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const leapDays = (days) => vi.setSystemTime(Date.now() + days * DAY_MS);

async function runDays({ recorder }, days) {
  for (let hours = 0; hours < days * 24; hours++) {
    vi.setSystemTime(Date.now() + HOUR_MS);
    await recorder.upkeep.settle();
  }
}

async function note({ push, recorder }, ...types) {
  await push(types.map((type) => ({ type, timestamp: 1000 })));
  await recorder.upkeep.settle();
}

const typesIn = async ({ all }) => (await all()).map(({ type }) => type);

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => vi.useRealTimers());

it('counts age from receipt, and keeps chat for longer', async () => {
  const first = await openRecorder();
  await note(first, 'note', 'chat');
  await runDays(first, 6.9);
  const second = await first.reopen();
  expect(await typesIn(second)).toEqual(['note', 'chat']);
  await runDays(second, 0.2);
  expect(await typesIn(second)).toEqual(['chat']);
  await runDays(second, 83);
  expect(await typesIn(second)).toEqual([]);
});

it('never reuses an id, and tells an old cursor what it missed', async () => {
  const first = await openRecorder();
  await first.push([{ type: 'note' }, { type: 'note' }, { type: 'note' }]);
  const { streamId } = await first.call('events_wait', { timeoutMs: 0 });
  await runDays(first, 8);
  const emptied = await first.reopen();
  expect(await emptied.all()).toEqual([]);
  const { push, call } = await emptied.reopen();
  await push([{ type: 'note' }]);
  expect(await call('events_wait', { afterId: 2, streamId })).toMatchObject({
    historyLost: true,
    events: [{ id: 4 }],
  });
  expect(await call('events_wait', { afterId: 3, streamId })).toMatchObject({
    historyLost: false,
    events: [{ id: 4 }],
  });
  const other = await openRecorder();
  await expect(other.call('events_wait', { afterId: 0, streamId })).rejects.toMatchObject({ code: 'stream_changed' });
});

it('reports a gap for as long as the chat around it is kept', async () => {
  const opened = await openRecorder();
  await note(opened, 'chat', 'gap', 'chat');
  await runDays(opened, 8);
  expect(await opened.call('query_events', { types: ['chat'], afterId: 0 })).toMatchObject({ gaps: [{ id: 2 }] });
  await runDays(opened, 83);
  expect(await opened.call('query_events', { afterId: 0 })).not.toHaveProperty('gaps');
});

it('expires old events after a day of running when it was really off for eight', async () => {
  const first = await openRecorder();
  await note(first, 'before');
  await first.recorder.close();
  leapDays(8);
  const second = await first.reopen();
  await note(second, 'after');
  await runDays(second, 0.5);
  const third = await second.reopen();
  expect(await typesIn(third)).toEqual(['before', 'after']);
  await runDays(third, 0.5);
  expect(await typesIn(third)).toEqual(['after']);
});

it('expires old events of a recorder that runs for only a moment each day', async () => {
  let opened = await openRecorder();
  await note(opened, 'note');
  for (let day = 0; day < 32; day++) {
    leapDays(1);
    opened = await opened.reopen();
  }
  expect(await typesIn(opened)).toEqual([]);
});

it.each([30, 20_000, -30, -20_000])(
  'keeps all for its full age when the clock is %i days out for a while',
  async (days) => {
    const first = await openRecorder();
    const batch = () => [[{ type: 'before' }], { producer: { name: 'game', seq: 0 } }];
    await first.push(...batch());
    await first.importBytes(`${damageLine(0, TANK, BOSS, 9)}\n${victoryLine(1000)}\n`);
    await runDays(first, 2);
    leapDays(days);
    await note(first, 'during');
    const second = await first.reopen();
    await runDays(second, 0.5);
    leapDays(-days);
    await note(second, 'after');
    await runDays(second, 4);

    expect(await second.push(...batch())).toMatchObject({ duplicates: 1 });
    expect((await second.call('combat_recording_list')).encounters).toHaveLength(1);
    expect(await typesIn(second)).toEqual(expect.arrayContaining(['before', 'damage', 'during', 'after']));
    await runDays(second, 2);
    expect(await typesIn(second)).toEqual(['during', 'after']);
    await runDays(second, 1.5);
    expect(await typesIn(second)).toEqual([]);
  },
);

it('goes on expiring after a clock that was a year ahead is put right', async () => {
  const opened = await openRecorder();
  await note(opened, 'before');
  leapDays(-365);
  await runDays(opened, 3);
  await note(opened, 'after');
  await runDays(opened, 5);
  expect(await typesIn(opened)).toEqual(['after']);
  await runDays(opened, 3);
  expect(await typesIn(opened)).toEqual([]);
});
