import { describe, expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { openRecorder, postJson, readAll, scratchFolder, startServer } from '../support/harness.js';

const nested = (depth) => (depth === 0 ? 1 : { in: nested(depth - 1) });

describe('validation', () => {
  it('fills in the time, the source and the kind', async () => {
    const { push, all } = await openRecorder();
    const before = Date.now();
    await push([{ type: 'damage' }, { type: 'anything' }], { source: 'plugin' });
    const [damage, other] = await all();
    expect(damage).toEqual({ id: 1, timestamp: expect.any(Number), source: 'plugin', kind: 'combat', type: 'damage' });
    expect(damage.timestamp).toBeGreaterThanOrEqual(before);
    expect(other.kind).toBe('data');
  });

  it.each([
    ['2026-03-01T10:00:00.123+09:00', Date.UTC(2026, 2, 1, 1, 0, 0, 123)],
    ['2026-03-01T10:00:00.1234567Z', Date.UTC(2026, 2, 1, 10, 0, 0, 123)],
    ['2026-03-01 10:00:00', Date.UTC(2026, 2, 1, 10)],
    ['1790000000123', 1790000000123],
    [0, 0],
  ])('reads the timestamp %s', async (timestamp, expected) => {
    const { push, all } = await openRecorder();
    await push([{ type: 'note', timestamp }]);
    expect((await all())[0].timestamp).toBe(expected);
  });

  it.each([
    [null, /JSON object/],
    [{ data: {} }, /"type" is required/],
    [{ type: 'a'.repeat(257) }, /256 characters/],
    [{ type: 'a', amount: 5 }, /"amount" is not a key/],
    [{ type: 'a', timestamp: '2026-02-30T00:00:00Z' }, /"timestamp"/],
    [{ type: 'a', timestamp: '03/04/2026' }, /"timestamp"/],
    [{ type: 'a', timestamp: 1e20 }, /"timestamp"/],
    [{ type: 'a', kind: 'gossip' }, /"kind" must be one of/],
    [{ type: 'a', subject: 5 }, /"subject"/],
    [{ type: 'a', data: [1] }, /"data" must be an object/],
    [{ type: 'a', data: { n: Number.POSITIVE_INFINITY } }, /finite/],
    [{ type: 'a', data: nested(33) }, /32 levels/],
    [{ type: 'a', data: { text: 'é'.repeat(131_072) } }, /256 KiB/],
    [{ type: 'encounter_end' }, /derives/],
  ])('rejects bad event %# by its index, and stores the rest', async (bad, message) => {
    const { push } = await openRecorder();
    expect(await push([{ type: 'before' }, bad, { type: 'after' }])).toEqual({
      stored: 2,
      throttled: 0,
      duplicates: 0,
      rejected: [{ index: 1, message: expect.stringMatching(message) }],
      lastId: 2,
    });
  });

  it('takes events just within the limits', async () => {
    const { push } = await openRecorder();
    const events = [
      { type: 'a', data: nested(32) },
      { type: 'a', data: { text: 'x'.repeat(262_000) } },
    ];
    expect(await push(events)).toMatchObject({ stored: 2 });
  });

  it('refuses a batch of nothing but junk whole', async () => {
    const { push } = await openRecorder();
    await expect(push(new Array(60_000).fill(0))).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  it('turns away new types past 10,000, also after a restart, and still takes known ones', async () => {
    const first = await openRecorder();
    await first.push(Array.from({ length: 10_000 }, (_, index) => ({ type: `t${index}` })));
    const { push } = await first.reopen();
    const ack = await push([7, { type: 'one too many' }, { type: 't5' }]);
    expect(ack).toMatchObject({
      stored: 1,
      rejected: [{ index: 0 }, { index: 1, message: expect.stringMatching(/10000 distinct/) }],
    });
  });
});

describe('retries', () => {
  const batch = (seq, name = 'run-1') => [[{ type: 'note', data: { seq } }], { producer: { name, seq } }];

  it('stores only the next number, across a restart', async () => {
    const first = await openRecorder();
    expect(await first.push(...batch(7))).toMatchObject({ stored: 1 });
    const { push, all } = await first.reopen();
    expect(await push(...batch(7))).toMatchObject({ stored: 0, duplicates: 1 });
    await expect(push(...batch(9))).rejects.toMatchObject({ code: 'sequence_gap', retryable: true });
    await Promise.all([push(...batch(8)), push(...batch(8)), push(...batch(9)), push(...batch(0, 'run-2'))]);
    expect((await all()).map(({ data }) => data.seq)).toEqual([7, 8, 9, 0]);
  });

  it('keeps 1,000 identical events of one millisecond, in order, and none of their retry', async () => {
    const { push, call } = await openRecorder();
    const events = new Array(1000).fill({ type: 'chat', timestamp: 5, data: { message: 'same' } });
    await push(events, { producer: { name: 'p', seq: 1 } });
    expect(await push(events, { producer: { name: 'p', seq: 1 } })).toMatchObject({ stored: 0, duplicates: 1000 });
    const ids = [];
    for (let page = { lastId: 0, hasMore: true }; page.hasMore; ) {
      page = await call('events_wait', { afterId: page.lastId, count: 37 });
      ids.push(...page.events.map(({ id }) => id));
    }
    expect(ids).toEqual(events.map((_, index) => index + 1));
  });

  it('has every acknowledged event exactly once after kill -9 under load', async () => {
    const data = scratchFolder();
    const padding = 'x'.repeat(400);
    const send = (url, seq) => {
      const events = Array.from({ length: 500 }, (_, index) => ({
        type: `t${index % 3}`,
        data: { n: seq * 500 + index, padding },
      }));
      return postJson(`${url}/v1/events`, events, { 'afterlog-producer': 'p', 'afterlog-seq': String(seq) });
    };
    let seq = 0;
    for (const killAt of [9, 23, 31]) {
      const recorder = await spawnRecorder(data);
      for (; seq < killAt; seq++) expect((await send(recorder.url, seq)).status).toBe(200);
      const inFlight = send(recorder.url, seq).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, killAt % 7));
      await Promise.all([recorder.stop('SIGKILL'), inFlight]);
    }
    const recorder = await startServer({}, data);
    await send(recorder.url, seq);
    const numbers = (await readAll(recorder.call)).map((event) => event.data.n);
    expect(numbers).toEqual(Array.from({ length: (seq + 1) * 500 }, (_, index) => index));
  });
});

describe('backpressure', () => {
  it('tells producers to retry once too much is waiting, and stores all that it took', async () => {
    const { push, call } = await openRecorder();
    const events = new Array(10).fill({ type: 'bulk', data: { text: 'x'.repeat(200_000) } });
    const results = await Promise.allSettled(Array.from({ length: 30 }, () => push(events)));
    const refused = results.filter(({ status }) => status === 'rejected');
    expect(refused.length).toBeGreaterThan(0);
    for (const { reason } of refused) expect(reason).toMatchObject({ code: 'busy', retryable: true });
    expect(await push(events)).toMatchObject({ stored: 10 });
    expect((await call('events_stats')).matched).toBe((31 - refused.length) * 10);
  });
});

it('lets the event loop turn while a caller pushes large batches without a pause', async () => {
  const { recorder } = await openRecorder();
  const batch = [{ type: 'note', data: { text: 'x'.repeat(200_000) } }];
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  // Retries, so that the store never falls behind and makes the caller wait.
  for (let sent = 0; sent < 20; sent++) await recorder.push(batch, { producer: { name: 'tool', seq: 0 } });
  expect(hasTurned).toBe(true);
});
