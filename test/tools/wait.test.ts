import { setMaxListeners } from 'node:events';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { select } from '../../src/recorder/index.js';
import { connectMcp, eventually, openRecorder, startServer } from '../support/harness.js';

const chat = (message, more = {}) => ({ type: 'chat', data: { message }, ...more });
const messages = ({ events }) => events.map(({ data }) => data.message);
const parked = (recorder, count = 1) => eventually(() => expect(recorder.log.parkedWaits).toBe(count));

describe('events_wait', () => {
  it('wakes an MCP client for the first match only, with the cursor before the rows', async () => {
    const { url, push, recorder } = await startServer();
    const { call } = await connectMcp(url);
    const waiting = call('events_wait', { types: ['chat'], contains: 'PULL' });
    await parked(recorder);
    await push([chat('not yet'), { type: 'note', data: { message: 'pull' } }]);
    await push([chat('pull in 5'), chat('later')]);
    const page = await waiting;
    expect(page).toMatchObject({ lastId: 4, hasMore: false, historyLost: false, timedOut: false, count: 1 });
    expect(messages(page)).toEqual(['pull in 5']);
    expect(Object.keys(page).at(-1)).toBe('events');
  });

  it('misses nothing for an agent that acts first and waits second', async () => {
    const { url, push } = await startServer();
    const { call } = await connectMcp(url);
    const { lastId, streamId } = await call('events_wait', { timeoutMs: 0 });
    const since = Date.now();
    await push([chat('effect')]);

    expect(messages(await call('events_wait', { afterId: lastId, streamId }))).toEqual(['effect']);
    expect(messages(await call('events_wait', { since }))).toEqual(['effect']);
    const late = await call('events_wait', { types: ['chat'], timeoutMs: 1 });
    expect(late).toMatchObject({ timedOut: true, matchedBefore: { count: 1, afterId: lastId } });
    expect((await call('events_wait', { types: ['death'], timeoutMs: 1 })).matchedBefore).toBeUndefined();
  });

  it('times out with a cursor past what did not match, the gaps on the way, and who last spoke', async () => {
    const { call, push } = await openRecorder();
    await push([chat('x'), { type: 'gap', data: { reason: 'ring overflow', missed: 12 } }], { source: 'game' });
    expect(await call('events_wait', { types: ['death'], afterId: 0, timeoutMs: 5 })).toMatchObject({
      timedOut: true,
      lastId: 2,
      gaps: [{ id: 2, source: 'game', reason: 'ring overflow', missed: 12 }],
      sources: [{ name: 'game', lastEventAt: expect.any(Number) }],
    });
  });

  it('passes over imported events and says so, unless they are asked for', async () => {
    const { call, push, importBytes, recorder } = await openRecorder();
    const waiting = call('events_wait', { types: ['chat'] });
    await parked(recorder);
    await importBytes(JSON.stringify(chat('old')));
    await push([chat('new')]);
    const page = await waiting;
    expect([messages(page), page.skippedImported]).toEqual([['new'], 1]);
    expect(messages(await call('events_wait', { afterId: 0, includeImported: true }))).toEqual(['old', 'new']);
    expect(messages(await call('events_wait', { afterId: 0, sources: ['test.log'] }))).toEqual(['old']);
  });

  it('clamps a long timeout and says so', async () => {
    const { call, push } = await openRecorder();
    await push([chat('x')]);
    expect((await call('events_wait', { afterId: 0, timeoutMs: 600_000 })).note).toContain('clamped to 50000');
  });

  it('refuses a cursor past the head', async () => {
    const { call } = await openRecorder();
    await expect(call('events_wait', { afterId: 1 })).rejects.toMatchObject({ code: 'invalid_cursor' });
  });

  it('parks 10,000 waits, refuses the next, and releases them all at a stop', async () => {
    const { call, recorder } = await openRecorder();
    const waits = Array.from({ length: 10_000 }, (_, n) =>
      call('events_wait', { types: [`t${n}`], afterId: 0, timeoutMs: 50_000 }),
    );
    await parked(recorder, 10_000);
    await expect(call('events_wait')).rejects.toMatchObject({ code: 'too_many_waits' });
    await recorder.stop();
    expect((await Promise.all(waits)).every(({ stopping, timedOut }) => stopping && timedOut)).toBe(true);
  });
});

describe('subscriptions', () => {
  it('repeat a page until the next cursor acknowledges it, across a restart', async () => {
    const first = await openRecorder();
    await first.push([chat('before')]);
    await first.call('events_subscribe', { name: 'talk', types: ['chat'] });
    await first.push([chat('one'), { type: 'note' }, chat('two')]);
    const page = await first.call('events_wait', { subscription: 'talk', count: 1 });
    expect(messages(page)).toEqual(['one']);
    expect(messages(await first.call('events_wait', { subscription: 'talk', count: 1 }))).toEqual(['one']);
    await first.call('events_wait', { subscription: 'talk', afterId: page.lastId });

    const { call } = await first.reopen();
    expect(await call('events_subscribe', { name: 'talk', types: ['chat'] })).toMatchObject({ created: false });
    expect(messages(await call('events_wait', { subscription: 'talk' }))).toEqual(['two']);
    expect(await call('events_unsubscribe', { name: 'talk' })).toMatchObject({ removed: true });
    await expect(call('events_wait', { subscription: 'talk' })).rejects.toMatchObject({ code: 'not_found' });
  });

  it('are not moved by a cursor of another log, and not made with a bad filter', async () => {
    const { call, push } = await openRecorder();
    await call('events_subscribe', { name: 'all' });
    await push([chat('kept')]);
    await expect(call('events_wait', { subscription: 'all', afterId: 1, streamId: 'other' })).rejects.toThrow();
    await expect(call('events_subscribe', { name: 'bad', where: ['amount'] })).rejects.toThrow(/comparison/);
    expect((await call('recorder_status')).subscriptions).toEqual([{ name: 'all', filter: {}, afterId: 0 }]);
  });
});

it('wakes a parked wait for exactly the commits that a query would match', async () => {
  const { call, push, recorder } = await openRecorder();
  const value = fc.constantFrom(1, 5, 9.5, '5', 'ΟΔΟΣ', 'Abc', true, null, ['abc'], { a: 5 });
  const event = fc.record({
    type: fc.constant('note'),
    subject: fc.constantFrom('a', 'B'),
    data: fc.record({ v: value }, { requiredKeys: [] }),
  });
  const comparisons = ['=', '!=', '>', '>=', '<', '<=', '~'].flatMap((op) =>
    ['5', 'abc', 'true'].map((operand) => `v ${op} ${operand}`),
  );
  const filters = [
    ...comparisons.map((where) => ({ where })),
    { contains: 'οδος' },
    { contains: 'b' },
    { subject: 'a' },
    { sources: 'other' },
  ];
  for (const events of fc.sample(fc.array(event, { minLength: 1, maxLength: 3 }), { seed: 3, numRuns: 40 })) {
    const afterId = recorder.log.lastId;
    const leave = new AbortController();
    setMaxListeners(0, leave.signal);
    const woken = new Set();
    for (const filter of filters) {
      const selection = select({
        ...filter,
        where: filter.where && [filter.where],
        sources: filter.sources && [filter.sources],
      });
      recorder.log.wait({ selection, count: 1, maxBytes: 1000, signal: leave.signal }, 50_000).then(
        () => woken.add(filter),
        () => {},
      );
    }
    await parked(recorder, filters.length);
    await push(events);
    const matching = [];
    for (const filter of filters)
      if ((await call('query_events', { ...filter, afterId })).count > 0) matching.push(filter);
    await eventually(() => expect(filters.filter((filter) => woken.has(filter))).toEqual(matching));
    leave.abort();
  }
});
