import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { eventually, openRecorder, postJson, readAll, scratchFolder, startServer } from '../support/harness.js';

const hp = (timestamp, from, to, more = {}) => ({ type: 'hp_change', timestamp, data: { from, to }, ...more });
const dataOf = (events) => events.map(({ data }) => data);
const SLOW = { throttleMs: 60_000 };

describe('throttling', () => {
  it('passes the first change, and merges the rest of the window into its last', async () => {
    const { push, all } = await openRecorder();
    const ack = await push([hp(0, 100, 90), hp(100, 90, 10), hp(200, 10, 95), hp(499, 95, 60), hp(500, 60, 50)]);
    expect(ack).toMatchObject({ stored: 3, throttled: 2 });
    expect(dataOf(await all())).toEqual([
      { from: 100, to: 90 },
      { from: 90, to: 60, min: 10, max: 95, coalesced: 3 },
      { from: 60, to: 50 },
    ]);
  });

  it('keeps the latest change by event time, and the from of the earliest', async () => {
    const { push, all } = await openRecorder();
    await push([hp(0, 110, 100), hp(400, 50, 0), hp(200, 100, 50), { type: 'chat', timestamp: 900 }]);
    expect((await all())[1]).toMatchObject({ timestamp: 400, data: { from: 100, to: 0, coalesced: 2 } });
  });

  it('gives get_state the latest change, in whatever order changes arrive and across restarts', async () => {
    let opened = await openRecorder(SLOW);
    const arrivals = fc.sample(fc.array(fc.nat(5), { minLength: 4, maxLength: 8 }), { seed: 8, numRuns: 100 });
    const changes = arrivals.map((steps, run) =>
      steps.map((step, to) => hp(step * 15_000, 0, to, { subject: `${run}` })),
    );
    await opened.push(
      changes.flatMap((list) => list.slice(0, 4).map((event) => ({ ...event, source: event.subject }))),
    );
    opened = await opened.reopen();
    await opened.push(changes.flatMap((list) => list.slice(4).map((event) => ({ ...event, source: event.subject }))));
    opened = await opened.reopen();

    const { events } = await opened.call('get_state', { count: 100, maxBytes: 100_000 });
    const latest = changes.map((list) => list.toSorted((a, b) => a.timestamp - b.timestamp).at(-1));
    const bySubject = (list) => Object.fromEntries(list.map(({ subject, data }) => [subject, data.to]));
    expect(bySubject(events)).toEqual(bySubject(latest));
  });

  it("keeps an event's own max", async () => {
    const { push, all } = await openRecorder();
    const change = (timestamp, to) => ({ type: 'hp_change', timestamp, data: { from: 1, to, max: 9000 } });
    await push([change(0, 5), change(1, 70), change(2, 6), { type: 'chat', timestamp: 900 }]);
    expect((await all())[1].data).toEqual({ from: 1, to: 6, max: 9000, min: 6, highest: 70, coalesced: 2 });
  });

  it('throttles each source, type and subject apart', async () => {
    const { push } = await openRecorder(SLOW);
    const events = [
      hp(0, 1, 2),
      hp(1, 1, 2, { subject: 'a' }),
      hp(2, 1, 2, { source: 'other' }),
      hp(3, 1, 2, { type: 'mp_change' }),
    ];
    expect(await push(events)).toMatchObject({ stored: 4, throttled: 0 });
    expect(await push(events)).toMatchObject({ stored: 0, throttled: 4 });
  });

  it.each(['map_change', 'job_change', 'target_change', 'duty_update', 'damage', 'chat', 'hp', 'metric'])(
    'never throttles %s',
    async (type) => {
      const { push } = await openRecorder(SLOW);
      expect(await push([1, 2, 3].map((timestamp) => ({ type, timestamp })))).toMatchObject({
        stored: 3,
        throttled: 0,
      });
    },
  );

  it('lets the held value out after a window of silence', async () => {
    const { push, call } = await openRecorder({ throttleMs: 50 });
    const { lastId } = await push([hp(0, 100, 90), hp(1, 90, 80)]);
    expect(dataOf((await call('events_wait', { afterId: lastId })).events)).toEqual([{ from: 90, to: 80 }]);
  });

  it('lets it out at the end of an import, and at a clean stop', async () => {
    const first = await openRecorder(SLOW);
    await first.importBytes([hp(0, 9, 8), hp(1, 8, 7)].map((event) => JSON.stringify(event)).join('\n'));
    expect(dataOf(await first.all())).toHaveLength(2);
    await first.push([hp(0, 5, 4), hp(1, 4, 3)]);
    expect(dataOf(await (await first.reopen()).all()).at(-1)).toEqual({ from: 4, to: 3 });
  });

  it('does not stall when the clock of a source steps back', async () => {
    const { push, all } = await openRecorder(SLOW);
    await push([hp(1e6, 9, 8), hp(1e6 + 1, 8, 7), hp(5, 7, 6)]);
    expect((await all()).map(({ data }) => data.to)).toEqual([8, 7, 6]);
  });

  it('keeps the held value through kill -9', async () => {
    const data = scratchFolder();
    const env = { AFTERLOG_THROTTLE_MS: '60000' };
    const before = await spawnRecorder(data, [], { env });
    await postJson(`${before.url}/v1/events`, [hp(0, 100, 90), hp(2, 20, 70)]);
    await before.stop('SIGKILL');
    const after = await startServer({ throttleMs: 60_000 }, data);
    await postJson(`${after.url}/v1/events`, [hp(1, 90, 20), { type: 'chat', timestamp: 60_000 }]);
    expect((await readAll(after.call))[1].data).toEqual({ from: 90, to: 70, min: 20, max: 70, coalesced: 2 });
  });

  it('counts what it held back', async () => {
    const { push, call } = await openRecorder(SLOW);
    await push([hp(0, 3, 2), hp(1, 2, 1), hp(2, 1, 0), {}], { source: 'game' });
    await eventually(async () => {
      expect((await call('recorder_status')).sources).toMatchObject([
        { name: 'game', stored: 1, throttled: 2, rejected: 1 },
      ]);
    });
  });

  it('gives the same events however the changes are cut into batches, and accounts for each one', async () => {
    const change = fc.record({
      step: fc.nat(40_000),
      subject: fc.constantFrom('a', 'b'),
      to: fc.nat(99),
      cut: fc.boolean(),
    });
    const { push, all } = await openRecorder(SLOW);
    let run = 0;
    const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 30 }), async (changes) => {
      let time = 0;
      const events = changes.map(({ step, subject, to }) => {
        time += step;
        return hp(time, 0, to, { subject });
      });
      const end = { type: 'chat', timestamp: time + 60_000 };
      const [whole, pieces] = [`whole${run}`, `pieces${run++}`];
      await push([...events, end], { source: whole });
      let pending = [];
      for (const [index, event] of events.entries()) {
        pending.push(event);
        if (!changes[index].cut) continue;
        await push(pending, { source: pieces });
        pending = [];
      }
      await push([...pending, end], { source: pieces });

      const stored = async (source) =>
        (await all({ sources: [source], types: ['hp_change'] })).map(({ id, source, ...rest }) => rest);
      const result = await stored(whole);
      expect(await stored(pieces)).toEqual(result);
      expect(result.reduce((sum, { data }) => sum + (data.coalesced ?? 1), 0)).toBe(events.length);
      const lastOfA = (list) => list.findLast(({ subject }) => subject === 'a')?.data.to;
      expect(lastOfA(result)).toBe(lastOfA(events));
    });
    await fc.assert(property, { seed: 6, numRuns: 40 });
  });
});
