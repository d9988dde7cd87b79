import { describe, expect, it } from 'vitest';
import { folderBytes, openRecorder } from '../support/harness.js';

const MiB = 1 << 20;
const T0 = Date.UTC(2026, 2, 1);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const hit = (timestamp, more) => ({
  type: 'damage',
  timestamp,
  data: { sourceId: 'a', targetId: 'b', amount: 5 },
  ...more,
});
const kill = (timestamp) => [
  { type: 'combat_start', timestamp, data: { name: 'Real' } },
  hit(timestamp + 1),
  { type: 'combat_end', timestamp: timestamp + 9, data: { outcome: 'kill' } },
  { type: 'log', timestamp: timestamp + 60_000 },
];

/** A recorder that holds a well-behaved game's chat, which a flood must spare. */
async function withChat(retention) {
  const opened = await openRecorder({ retention });
  await opened.push(
    times(100, (n) => ({ type: 'chat', data: { message: `hello ${n}` } })),
    { source: 'game' },
  );
  async function settledStatus() {
    await opened.recorder.upkeep.settle();
    const status = await opened.call('recorder_status');
    expect(status.disk.kinds.chat?.count).toBe(100);
    return status;
  }
  const fightsOf = (source) =>
    opened.recorder.forOwner.encounters
      .list()
      .map(({ summary }) => summary)
      .filter((fight) => fight.source === source);
  return { ...opened, settledStatus, fightsOf };
}

describe('a flood of names', () => {
  it('of sources spares the events and the busy source, and status says that some were forgotten', async () => {
    const { push, settledStatus, recorder, data } = await withChat({ maxBytes: MiB / 2 });
    for (let batch = 0; batch < 12; batch++) {
      await push(times(1000, (n) => ({ type: 'note', source: `a-source-with-a-long-name-${batch}-${n}` })));
    }
    expect((await settledStatus()).forgottenSources).toBeGreaterThan(10_000);
    expect(recorder.forOwner.status.sources()).toContainEqual(expect.objectContaining({ name: 'game', stored: 100 }));
    await recorder.close();
    expect(folderBytes(data)).toBeLessThanOrEqual(MiB / 2);
  });

  it("of producers spares the events and a busy producer's retries, and warns one that was forgotten", async () => {
    const { push, settledStatus } = await withChat({ maxBytes: MiB / 2 });
    const send = (name, seq) => push([{ type: 'note' }], { producer: { name, seq } });
    for (let seq = 0; seq < 5; seq++) await send('busy', seq);
    const nameOf = (batch, n) => `a-producer-with-a-name-as-long-as-a-uuid-${batch}-${n}`;
    for (let batch = 0; batch < 14; batch++) await Promise.all(times(500, (n) => send(nameOf(batch, n), 0)));
    await settledStatus();
    expect(await send('busy', 4)).toMatchObject({ stored: 0, duplicates: 1 });
    expect(await send(nameOf(7, 7), 0)).toMatchObject({ stored: 1, notes: [expect.stringContaining('stored twice')] });
  });

  it('of types never locks out a built-in type, and deleting them frees their room', async () => {
    const { push, call } = await openRecorder();
    await push(times(10_000, (n) => ({ type: `junk${n}` })));
    expect(await push([hit(T0), { type: 'chat' }, { type: 'mine' }])).toMatchObject({
      stored: 2,
      rejected: [{ index: 2 }],
    });
    await call('events_mark', { name: 'still possible' });
    await call('events_delete', { types: ['junk7'] });
    expect(await push([{ type: 'mine' }])).toMatchObject({ stored: 1 });
  });

  it('of throttled subjects spares the events and loses no last value', async () => {
    const { push, settledStatus, call } = await withChat({ maxBytes: MiB / 2 });
    await push(times(4000, (n) => ({ type: 'hp_change', timestamp: T0, subject: `unit ${n >> 1}`, data: { to: n } })));
    await settledStatus();
    expect(await call('get_state', { subject: 'unit 1999' })).toMatchObject({ events: [{ data: { to: 3999 } }] });
  });

  it('of gaps leaves a reader told of those that are no longer listed', async () => {
    const { push, settledStatus, call } = await withChat({ maxBytes: MiB / 2 });
    await push(times(2000, () => ({ type: 'gap', data: { reason: 'lost' } })));
    await settledStatus();
    const { gaps } = await call('query_events', { types: ['note'], afterId: 100, beforeId: 110 });
    expect(gaps).toMatchObject([{ reason: expect.stringContaining('too many gaps') }]);
  });
});

describe('fights', () => {
  it('of a source with two clocks an hour apart are one for each clock', async () => {
    const { push, fightsOf } = await withChat({});
    await push(
      times(1200, (n) => hit(T0 + 100 * n + (n % 2) * 3_600_000)),
      { source: 'skewed' },
    );
    expect(fightsOf('skewed').map(({ eventCount, mixedClocks }) => [eventCount, mixedClocks])).toEqual([
      [600, true],
      [600, true],
    ]);
  });

  it("of one source do not evict another's", async () => {
    const { push, settledStatus, fightsOf } = await withChat({ encounters: { maxCount: 20 } });
    await push(kill(T0), { source: 'game' });
    await push(times(60, (n) => kill(T0 + (n + 1) * 1e6)).flat(), { source: 'flood' });
    await settledStatus();
    expect([fightsOf('game').length, fightsOf('flood').length]).toEqual([1, 19]);
  });

  it.each([1, 4])('of earlier sources outlast a flood of new names with %i longer kills each', async (each) => {
    const { push, settledStatus, fightsOf } = await withChat({ encounters: { maxCount: 20 } });
    await push(times(3, (n) => kill(T0 + n * 1e6)).flat(), { source: 'game' });
    await push(kill(T0 + 4e6), { source: 'other' });
    for (let junk = 0; junk < 100; junk++) {
      const longer = (at) => kill(at).toSpliced(1, 0, hit(at + 1));
      await push(times(each, (n) => longer(T0 + (5 + 4 * junk + n) * 1e6)).flat(), { source: `junk${junk}` });
    }
    await settledStatus();
    expect(['game', 'other', 'junk99'].map((source) => fightsOf(source).length)).toEqual([3, 1, each]);
  });

  it('are not charged to the log', async () => {
    const keptWith = async (maxCount) => {
      const { push, settledStatus } = await withChat({ maxBytes: MiB / 2, encounters: { maxCount } });
      await push(times(800, (n) => kill(T0 + n * 1e6)).flat(), { source: 'game' });
      const value = (n) => ({ type: 'note', timestamp: T0, data: { value: Math.sin(n) } });
      for (let batch = 0; batch < 30; batch++) await push(times(1000, (n) => value(1000 * batch + n)));
      return (await settledStatus()).disk.kinds.data.count;
    };
    const [alone, besideFights] = [await keptWith(1), await keptWith(1000)];
    expect(alone).toBeLessThan(30_000);
    expect(besideFights).toBeGreaterThan(0.8 * alone);
  });
});

it('keeps every event of a commit that takes several raw rows, in the log and in its fights', async () => {
  const { push, call, recorder } = await openRecorder();
  const fight = (at) => kill(at).toSpliced(1, 1, ...times(35_000, () => hit(at + 1)));
  await push([...fight(T0), ...fight(T0 + 1e6)]);
  for (const settle of [() => {}, () => recorder.upkeep.settle()]) {
    await settle();
    expect(await call('events_stats', { types: ['damage'] })).toMatchObject({ matched: 70_000 });
    const { rows } = await call('combat_breakdown', { name: 'Real', by: 'encounter', side: 'all' });
    expect(rows.map(({ hits }) => hits)).toEqual([35_000, 35_000]);
  }
});

it('refuses a breakdown of too many rows', async () => {
  const { push, call } = await openRecorder();
  const casts = times(100_001, (sequence) => hit(T0 + 1, { data: { sourceId: 'a', amount: 1, sequence } }));
  await push([kill(T0)[0], ...casts]);
  await expect(call('combat_breakdown', { by: 'cast', side: 'all' })).rejects.toThrow(/limit of 100000 rows/);
});
