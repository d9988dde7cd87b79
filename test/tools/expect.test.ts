import { describe, expect, it } from 'vitest';
import { connectMcp, eventually, openRecorder, startServer } from '../support/harness.js';

const T0 = Date.UTC(2026, 0, 1);
const at = (ms, type, data, more) => ({ type, timestamp: T0 + ms, data, ...more });
const REQUEST = { types: ['request'] };
const REPLY = { types: ['reply'], withinMs: 2000 };
const NO_ERROR = { types: ['error'], absent: true, withinMs: 2000 };
const IS_OPEN = { types: ['window'], where: ['open = true'], state: true };
const parked = ({ recorder }, count = 1) => eventually(() => expect(recorder.log.parkedWaits).toBe(count));

/** Stores the events, and a later one that shows that their time is over. */
async function verdictOn(events, args, settings) {
  const { push, call } = await openRecorder(settings);
  await push([...events, at(60_000, 'tick')]);
  return call('events_expect', { afterId: 0, timeoutMs: 0, ...args });
}

describe('in one call of under 1 KB through the SDK client', () => {
  async function start(settings) {
    const server = await startServer(settings);
    const { call } = await connectMcp(server.url);
    async function check(args) {
      const result = await call('events_expect', args);
      expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(1000);
      return result;
    }
    return { ...server, check, agent: call };
  }

  it('sees a reply follow its own request, however large they are', async () => {
    const server = await start();
    const result = server.check({ steps: [REQUEST, REPLY], by: 'reqId' });
    await parked(server);
    const body = 'x'.repeat(5000);
    await server.push([at(0, 'request', { reqId: 7, body }), at(10, 'reply', { reqId: 8 })]);
    await server.push([at(120, 'reply', { reqId: '7', body })]);
    expect(await result).toMatchObject({ verdict: 'met', key: '7', steps: [{ id: 1 }, { id: 3, afterMs: 120 }] });
  });

  it('proves that no error came from a quiet source, and fails as soon as one does', async () => {
    const server = await start();
    await server.push([{ type: 'error' }]);
    expect(await server.check({ steps: [{ ...NO_ERROR, withinMs: 20 }] })).toMatchObject({ verdict: 'met' });
    const result = server.check({ steps: [{ ...NO_ERROR, withinMs: 40_000 }], timeoutMs: 50_000 });
    await parked(server);
    await server.push([{ type: 'error', data: { message: 'boom' } }]);
    expect(await result).toMatchObject({ verdict: 'failed', step: 1, event: { data: { message: 'boom' } } });
  });

  it('meets a state that holds or comes to, and never one that was replaced', async () => {
    const server = await start();
    const set = (open) => server.push([{ type: 'window', subject: 'main', data: { open } }]);
    const result = server.check({ steps: [IS_OPEN] });
    await parked(server);
    await set(true);
    expect(await result).toMatchObject({ verdict: 'met', steps: [{ id: 1 }] });
    expect(await server.check({ steps: [IS_OPEN], timeoutMs: 0 })).toMatchObject({ verdict: 'met' });
    await set(false);
    for (const afterId of [undefined, 0]) {
      expect(await server.check({ steps: [IS_OPEN], afterId, timeoutMs: 0 })).toMatchObject({
        verdict: 'pending',
        nearestMiss: { failed: 'open = true', actual: false, event: { id: 2 } },
      });
    }
  });

  it('tells which of 1,000 requests got no reply in time', async () => {
    const server = await start();
    const events = Array.from({ length: 1000 }, (_, n) => [
      at(10 * n, 'request', { reqId: `r${n}` }),
      ...(n % 250 === 7 ? [] : [at(10 * n + (n === 500 ? 2001 : 1 + (n % 100)), 'reply', { reqId: `r${n}` })]),
    ]);
    await server.push([...events.flat().toSorted((a, b) => a.timestamp - b.timestamp), at(60_000, 'tick')]);
    const result = await server.check({ steps: [REQUEST, REPLY], by: 'reqId', each: true, afterId: 0 });
    expect(result).toMatchObject({ verdict: 'failed', met: 995, failed: 5, pending: 0, tookMs: { p50: 51, max: 100 } });
    expect(result.failures.map(({ key, cause }) => `${key} ${cause}`)).toEqual([
      'r7 missing',
      'r257 missing',
      'r500 late',
      'r507 missing',
      'r757 missing',
    ]);
  });

  it('does not see hidden events, not even as a near miss', async () => {
    const server = await start({ permissions: { hiddenChannels: ['tell'] } });
    await server.push([at(0, 'request'), at(1, 'chat', { channel: 'tell', message: 'secret' }), at(60_000, 'tick')]);
    const after = (step) => server.check({ steps: [REQUEST, { types: ['chat'], withinMs: 9, ...step }], afterId: 0 });
    expect(await after({ absent: true })).toMatchObject({ verdict: 'met' });
    const result = await after({ contains: 'other' });
    expect(result.verdict).toBe('failed');
    expect(JSON.stringify(result)).not.toContain('secret');
  });
});

describe('a failure', () => {
  const ok = { ...REPLY, where: ['amount > 100'] };
  it.each([
    [
      'a wrong value',
      [
        at(5, 'reply', { id: 2, amount: 500 }),
        at(6, 'reply', { id: 1, amount: 3 }),
        at(7, 'reply', { id: 1, amount: 99 }),
      ],
      'amount > 100',
      99,
    ],
    ['a wrong key', [at(5, 'reply', { id: 2, amount: 500 })], 'data.id = 1', 2],
    ['a wrong type', [at(5, 'refusal', { id: 1, amount: 500 })], 'types ["reply"]', 'refusal'],
    ['lateness', [at(2001, 'reply', { id: 1, amount: 500 })], 'withinMs 2000', 2001],
  ])('names the nearest miss: %s', async (_, events, failed, actual) => {
    const result = await verdictOn([at(0, 'request', { id: 1 }), ...events], { steps: [REQUEST, ok], by: 'data.id' });
    expect(result).toMatchObject({ verdict: 'failed', step: 2, nearestMiss: { failed, actual } });
  });

  it('counts what came of times', async () => {
    const result = await verdictOn([at(0, 'request'), at(1, 'reply')], { steps: [REQUEST, { ...REPLY, times: 3 }] });
    expect(result.reason).toBe('only 1 of 3 came within 2000 ms');
  });

  it('can come from before the start, for its own key only', async () => {
    const events = [at(0, 'cancel', { n: 1 }), at(1, 'reply', { n: 1 }), at(2, 'reply', { n: 2 })];
    const steps = [{ types: ['cancel'], absent: true }, { types: ['reply'] }];
    expect(await verdictOn(events, { steps, by: 'n', each: true })).toMatchObject({ met: 1, failures: [{ key: '1' }] });
  });
});

describe('time', () => {
  it('finds a reply that a slower source delivered after later events', async () => {
    const events = [at(0, 'request'), at(9000, 'tick'), at(50, 'reply', {}, { source: 'slow' })];
    expect(await verdictOn(events, { steps: [REQUEST, REPLY] })).toMatchObject({ verdict: 'met' });
  });

  it("is not ended by another source's clock, nor by the recorder's", async () => {
    const { push, call } = await openRecorder();
    await push([at(0, 'request'), at(3_600_000, 'tick', {}, { source: 'ahead' })]);
    const args = { steps: [REQUEST, { ...REPLY, withinMs: 600_000 }], afterId: 0, timeoutMs: 0 };
    expect(await call('events_expect', args)).toMatchObject({ verdict: 'pending', step: 2 });
    await push([at(100, 'reply')]);
    expect(await call('events_expect', args)).toMatchObject({ verdict: 'met' });
  });

  it.each([T0, Date.now() + 3_600_000])('runs out for a source that went quiet at %i', async (timestamp) => {
    const { push, call } = await openRecorder();
    await push([{ type: 'request', timestamp }]);
    const args = { steps: [REQUEST, { ...REPLY, withinMs: 10 }], afterId: 0, timeoutMs: 50_000 };
    expect(await call('events_expect', args)).toMatchObject({ verdict: 'failed', reason: 'none came within 10 ms' });
  });

  it('counts from when a cursor was taken, not from the old event that it points at', async () => {
    const { push, call } = await openRecorder();
    await push([at(0, 'tick')]);
    const { lastId } = await call('events_wait', { timeoutMs: 0 });
    await push([{ type: 'error' }]);
    const args = { steps: [{ ...NO_ERROR, withinMs: 600_000 }], afterId: lastId };
    expect(await call('events_expect', args)).toMatchObject({ verdict: 'failed' });
  });

  it('keeps its starting point when a call from now is repeated with its afterId', async () => {
    const { push, call } = await openRecorder();
    await push([at(0, 'tick')]);
    const args = { steps: [{ ...NO_ERROR, withinMs: 600_000 }], timeoutMs: 0 };
    const { verdict, afterId, startedAt, note } = await call('events_expect', args);
    expect([verdict, note]).toEqual(['pending', expect.stringContaining('afterId 1')]);
    expect(await call('events_expect', { ...args, afterId })).toMatchObject({ verdict, startedAt });
  });
});

describe('an absence is unknown', () => {
  const ABSENCES = [
    [REQUEST, NO_ERROR],
    [REQUEST, REPLY],
    [REQUEST, { types: ['error'], absent: true }, { types: ['tick'] }],
  ];
  it.each([
    ['a gap', [at(5, 'gap', { missed: 3 })]],
    ['a gap that is told of later', [at(70_000, 'tick'), at(80_000, 'gap', { from: T0 + 5, to: T0 + 80_000 })]],
    ['a source that is down', [at(5, 'source_down')]],
    ['a source that was down', [at(5, 'source_down'), at(9, 'source_up')]],
  ])('across %s', async (_, events) => {
    for (const steps of ABSENCES) {
      const result = await verdictOn([at(0, 'request'), ...events], { steps });
      expect(result, JSON.stringify(steps)).toMatchObject({ verdict: 'unknown', step: 2 });
    }
  });

  it.each([
    ['before it', [at(-5, 'gap'), at(0, 'request')], {}],
    ['after it', [at(0, 'request'), at(3000, 'tick'), at(4000, 'gap')], {}],
    [
      'in a source that the step is not about',
      [at(0, 'request', {}, { source: 'a' }), at(5, 'gap'), at(9000, 'tick', {}, { source: 'a' })],
      { sources: ['a'] },
    ],
  ])('but not for a gap %s', async (_, events, narrowed) => {
    expect(await verdictOn(events, { steps: [REQUEST, { ...NO_ERROR, ...narrowed }] })).toMatchObject({
      verdict: 'met',
    });
  });

  it('once its history has been removed', async () => {
    const { push, call, recorder } = await openRecorder({ retention: { kinds: { log: { maxCount: 1 } } } });
    await push([at(0, 'request'), at(1, 'log', { level: 'Error' }), at(9000, 'log'), at(9001, 'log')]);
    await recorder.upkeep.settle();
    const steps = [REQUEST, { types: ['log'], minLevel: 'error', absent: true, withinMs: 10 }];
    expect(await call('events_expect', { steps, afterId: 0 })).toMatchObject({ verdict: 'unknown', historyLost: true });
  });

  it('where the throttle merged a value that may have matched', async () => {
    const hp = [100, 5, 90].map((to, n) => at(1 + n, 'hp_change', { to }));
    const below = (limit) => ({ steps: [REQUEST, { ...NO_ERROR, types: ['hp_change'], where: [`to < ${limit}`] }] });
    expect(await verdictOn([at(0, 'request'), ...hp], below(10))).toMatchObject({ verdict: 'unknown' });
    expect(await verdictOn([at(0, 'request'), ...hp], below(5))).toMatchObject({ verdict: 'met' });
  });
});

it('does not meet a state whose replacement the throttle still holds', async () => {
  const { push, call } = await openRecorder();
  await call('configure_event_collection', { throttleMs: 5000 });
  await push([at(0, 'hp_change', { to: 100 }), at(1, 'hp_change', { to: 0 })]);
  const steps = [{ types: ['hp_change'], where: ['to = 100'], state: true }];
  expect(await call('events_expect', { steps, timeoutMs: 0 })).toMatchObject({ verdict: 'pending' });
});

it.each([
  [{ types: ['eror'] }, /Step 2.*eror/],
  [{ types: ['error'], where: ['cod = 5'] }, /Step 2.*cod/],
])('notes that the absent step %j is about something never seen', async (filter, note) => {
  const events = [at(-1, 'error', { code: 5 }), at(0, 'request')];
  const result = await verdictOn(events, { steps: [REQUEST, { ...NO_ERROR, ...filter }] });
  expect(result).toMatchObject({ verdict: 'met', note: expect.stringMatching(note) });
  expect(await verdictOn(events, { steps: [REQUEST, { ...NO_ERROR, where: ['code = 6'] }] })).not.toHaveProperty(
    'note',
  );
});

it.each([
  [[], /steps/],
  [[{ types: ['a'], absent: true }], /needs withinMs/],
  [[{ type: 'a' }], /"type"/],
  [[{ types: ['a'], times: 0 }], /Step 1: times starts at 1/],
  [[REQUEST, { ...IS_OPEN, absent: true }], /Step 2: absent cannot go with state/],
])('refuses the steps %j', async (steps, message) => {
  await expect(verdictOn([], { steps })).rejects.toThrow(message);
});

it('refuses more undecided starts than it can hold, unless their deadlines free them', async () => {
  const { push, call } = await openRecorder();
  for (let n = 0; n < 101; n++) await push(Array.from({ length: 1000 }, (_, m) => at(1000 * n + m, 'request')));
  await push([at(999_000, 'tick')]);
  const check = (reply) => call('events_expect', { steps: [REQUEST, reply], each: true, afterId: 0, timeoutMs: 0 });
  await expect(check({ types: ['reply'] })).rejects.toMatchObject({ code: 'limit_exceeded' });
  expect(await check(REPLY)).toMatchObject({ failed: 101_000, pending: 0 });
});

describe('a run', () => {
  const mark = (subject) => ({ type: 'mark', kind: 'recorder', subject });
  const of = (source, ...events) => [mark(source), ...events, { type: 'process_exit' }].map((e) => ({ source, ...e }));
  const window = (open) => ({ type: 'window', data: { open } });
  const hp = (to) => ({ type: 'hp_change', data: { to } });
  async function verdictOfRun(events, mark, ...steps) {
    const { push, call } = await openRecorder();
    await push(events);
    return (await call('events_expect', { mark, steps, timeoutMs: 0 })).verdict;
  }

  it('ends when its program exits, and takes its states with it', async () => {
    const events = [...of('one', window(true)), ...of('two', window(false))];
    expect(await verdictOfRun(events, 'two', IS_OPEN)).toBe('failed');
    expect(await verdictOfRun(events, 'two', { types: ['error'], absent: true })).toBe('met');
  });

  it('keeps the value that the throttle held when it ended', async () => {
    const neverDead = { types: ['hp_change'], where: ['to = 0'], absent: true };
    expect(await verdictOfRun(of('one', hp(100), hp(0)), 'one', neverDead, { types: ['process_exit'] })).toBe('failed');
    expect(await verdictOfRun([mark('one'), hp(100), hp(0), mark('two')], 'one', neverDead)).toBe('failed');
  });

  it('is not judged by an order that the throttle changed', async () => {
    const [events, dead, died] = [
      of('one', hp(100), hp(0), { type: 'died' }),
      { types: ['hp_change'], where: ['to = 0'] },
      { types: ['died'] },
    ];
    expect(await verdictOfRun(events, 'one', dead, died)).toBe('unknown');
    expect(await verdictOfRun(events, 'one', { ...dead, absent: true }, died)).toBe('unknown');
    expect(await verdictOfRun(events, 'one', dead, { types: ['revived'] })).toBe('failed');
  });

  it('is not made unknown by a gap in a later run', async () => {
    const events = [...of('one', { type: 'request' }), ...of('two', { type: 'gap' })];
    expect(await verdictOfRun(events, 'one', REQUEST, REPLY)).toBe('failed');
  });
});

it('is unknown where a reply is dated long before its request', async () => {
  const events = [at(0, 'request'), at(-3_600_000, 'reply', {}, { source: 'behind' })];
  expect(await verdictOn(events, { steps: [REQUEST, REPLY] })).toMatchObject({
    verdict: 'unknown',
    reason: expect.stringContaining('clocks'),
  });
});

it('keeps the time of its starting point across a restart', async () => {
  const first = await openRecorder();
  await first.push([at(0, 'tick')]);
  const args = { steps: [{ ...NO_ERROR, withinMs: 600_000 }], timeoutMs: 0 };
  const { afterId, startedAt } = await first.call('events_expect', args);
  const { push, call } = await first.reopen();
  await push([{ type: 'error' }]);
  expect(await call('events_expect', { ...args, afterId, startedAt })).toMatchObject({ verdict: 'failed' });
  expect((await call('events_expect', { ...args, afterId })).note).toContain('timed from event 1');
});

it.each([
  [{ where: ['ms > 33ms'] }, 'its values are numbers'],
  [{ where: ['ok = flase'] }, 'true or false'],
  [{ where: ['level = Error'] }, 'stored as "error"'],
  [{ subject: 'mian' }, 'Subjects include "main"'],
])('notes that the absent step %j cannot match', async (filter, note) => {
  const events = [at(0, 'request'), at(1, 'error', { ms: 45, ok: false, level: 'error' }, { subject: 'main' })];
  expect((await verdictOn(events, { steps: [REQUEST, { ...NO_ERROR, ...filter }] })).note).toContain(note);
});

it.each([
  ['share a reply', [at(0, 'request'), at(1, 'request'), at(2, 'reply')], 'pair them with by'],
  ['may be missing', [at(0, 'request'), at(1, 'reply'), at(2, 'gap')], 'Starts may be missing'],
])('notes that starts %s', async (_, events, note) => {
  expect((await verdictOn(events, { steps: [REQUEST, REPLY], each: true })).note).toContain(note);
});

it('cuts a long key in the nearest miss', async () => {
  const events = [at(0, 'request', { n: 'é'.repeat(3000) }), at(1, 'reply', { n: 1 })];
  const result = await verdictOn(events, { steps: [REQUEST, REPLY], by: 'n' });
  expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(1000);
});

it('frees a call that is cancelled', async () => {
  const server = await startServer();
  const { client } = await connectMcp(server.url);
  const cancel = new AbortController();
  const params = { name: 'events_expect', arguments: { steps: [REQUEST], timeoutMs: 50_000 } };
  const result = client.callTool(params, undefined, { signal: cancel.signal }).catch(() => 'cancelled');
  await parked(server);
  cancel.abort();
  expect(await result).toBe('cancelled');
  await parked(server, 0);
});
