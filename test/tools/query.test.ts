import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';

const ids = ({ events }) => events.map(({ id }) => id);
const bytes = (result) => Buffer.byteLength(JSON.stringify(result));

const HITS = [
  {
    type: 'damage',
    timestamp: 1000,
    subject: '40001234',
    data: { amount: 9, name: 'Aster', periodic: false, pos: { x: 1 } },
  },
  {
    type: 'damage',
    timestamp: 2000,
    subject: '0000002A',
    data: { amount: 100, name: 'Briar', periodic: true, 'a.b': 'dot' },
  },
  { type: 'heal', timestamp: 3000, source: 'other', data: { amount: '100', name: null, tags: ['Holy'] } },
  { type: 'chat', timestamp: 4000 },
];

async function withHits({ sealed = false } = {}) {
  const live = await openRecorder();
  await live.push(HITS);
  if (sealed) await live.recorder.upkeep.settle();
  return live;
}

describe.each([{ sealed: false }, { sealed: true }])('the filter, sealed: $sealed', (form) => {
  it('selects by each of its parts', async () => {
    const { call } = await withHits(form);
    const cases = [
      [{ types: ['heal', 'chat'] }, [3, 4]],
      [{ kinds: ['combat'], sources: ['other'] }, [3]],
      [{ subject: '40001234' }, [1]],
      [{ subject: 0x40001234 }, [1]],
      [{ subject: 42 }, [2]],
      [{ contains: 'hOLY' }, [3]],
      [{ contains: 'amount' }, []],
      [{ since: 2000, before: '1970-01-01T00:00:03Z' }, [2, 3]],
      [{ since: '5m' }, []],
      [{ where: ['amount > 10'] }, [2, 3]],
      [{ where: ['amount>=9', 'amount<100'] }, [1]],
      [{ where: ['amount = 100.0'] }, [2]],
      [{ where: ['periodic = false'] }, [1]],
      [{ where: ['periodic != true'] }, [1]],
      [{ where: ['name ~ aster'] }, [1]],
      [{ where: ['name = "Briar"'] }, [2]],
      [{ where: ['name = null'] }, [3]],
      [{ where: ['pos.x = 1', 'data.amount = 9'] }, [1]],
      [{ where: ['a.b = dot'] }, [2]],
      [{ where: ['tags ~ holy'] }, [3]],
      [{ where: ['constructor != 1'] }, []],
    ];
    for (const [filter, expected] of cases) {
      expect(ids(await call('query_events', { ...filter, afterId: 0 })), JSON.stringify(filter)).toEqual(expected);
      expect((await call('events_stats', filter)).matched, JSON.stringify(filter)).toBe(expected.length);
    }
  });
});

describe('arguments', () => {
  it('mean the same as strings, nulls and empty values', async () => {
    const { call } = await withHits();
    const clean = await call('query_events', { types: ['damage', 'heal'], count: 2 });
    const sloppy = {
      types: '["damage","heal"]',
      count: '2',
      kinds: ['null'],
      sources: [],
      since: 0,
      before: '',
      subject: null,
      where: 'null',
    };
    expect(await call('query_events', { ...sloppy, where: null, beforeId: 0 })).toEqual(clean);
    expect(await call('query_events', sloppy)).toEqual(clean);
    expect(await call('query_events', { types: 'damage, heal', count: 2 })).toEqual(clean);
  });

  it.each([
    [{ limit: 5 }, /no argument "limit". It takes types, /],
    [{ since: 'last night' }, /since: "last night" is not/],
    [{ kinds: ['gossip'] }, /kinds\[0\].*"chat"/],
    [{ where: ['amount => 5'] }, /Cannot read the comparison/],
    [{ afterId: -1 }, /afterId/],
  ])('are refused with the remedy: %j', async (args, message) => {
    const { call } = await withHits();
    await expect(call('query_events', args)).rejects.toMatchObject({
      code: 'invalid_argument',
      message: expect.stringMatching(message),
    });
  });
});

it('does not take a short decimal subject for the hex of another number', async () => {
  const { call, push } = await openRecorder();
  await push(['10', '16', '00000010'].map((subject) => ({ type: 'note', subject })));
  expect(ids(await call('query_events', { subject: 16, afterId: 0 }))).toEqual([2, 3]);
});

describe('a page', () => {
  it('has more exactly when one row is over the count', async () => {
    const { call } = await withHits();
    expect(await call('query_events', { count: 4 })).toMatchObject({ count: 4, hasMore: false });
    expect(await call('query_events', { count: 3 })).toMatchObject({
      count: 3,
      hasMore: true,
      nextBeforeId: 2,
      lastId: 4,
    });
  });

  it('shortens a huge event visibly, moves on, and tells how to read it whole', async () => {
    const { call, push } = await openRecorder();
    const data = { text: '語'.repeat(50_000), list: Array.from({ length: 9000 }, (_, n) => n), small: 1 };
    await push([{ type: 'big', data }, { type: 'next' }]);
    const page = await call('events_wait', { afterId: 0 });
    expect(bytes(page)).toBeLessThanOrEqual(16_000);
    expect(page).toMatchObject({ lastId: 1, hasMore: true, events: [{ id: 1, data: { small: 1 } }] });
    const remedy = JSON.parse(/\{.*\}/.exec(page.events[0].shortened)[0]);
    expect((await call('query_events', remedy)).events).toEqual([expect.objectContaining({ id: 1, data })]);
  });
});

describe('events_stats', () => {
  it('sums numbers by group, largest first', async () => {
    const { call } = await withHits();
    expect((await call('events_stats', { field: 'amount', groupBy: ['type'] })).groups).toEqual([
      { key: { type: 'damage' }, count: 2, sum: 109, min: 9, max: 100, avg: 54.5 },
      { key: { type: 'chat' }, count: 1 },
      { key: { type: 'heal' }, count: 1 },
    ]);
  });

  it('gives buckets in time order, percentiles, and pages of groups', async () => {
    const { call, push } = await openRecorder();
    await push(
      Array.from({ length: 200 }, (_, n) => ({ type: 'metric', timestamp: 199 - n, data: { value: 200 - n } })),
    );
    const args = { field: 'value', bucketMs: 100, percentiles: [50, 99], count: 1 };
    const first = await call('events_stats', args);
    expect(first).toMatchObject({
      matched: 200,
      hasMore: true,
      groups: [{ key: { bucket: 0 }, sum: 5050, p50: 50, p99: 99 }],
    });
    const second = await call('events_stats', { ...args, offset: first.nextOffset });
    expect(second).toMatchObject({ hasMore: false, groups: [{ key: { bucket: 100 }, p50: 150 }] });
  });

  it('says when a field holds no numbers', async () => {
    const { call } = await withHits();
    expect((await call('events_stats', { field: 'damage' })).note).toContain('"damage"');
  });
});

describe('get_state', () => {
  const job = (timestamp, subject, to) => ({ type: 'job_change', timestamp, subject, data: { to } });
  const values = ({ events }) => events.map(({ subject, data }) => `${subject}=${data.to}`).sort();

  it('gives the latest value per subject, now and at a past instant', async () => {
    const { call, push, importBytes } = await openRecorder();
    await push([job(10, 'a', 1), job(30, 'a', 3), job(20, 'a', 2), job(10, 'b', 7), { type: 'chat' }]);
    await importBytes(JSON.stringify(job(99, 'c', 9)));
    expect(values(await call('get_state'))).toEqual(['a=3', 'b=7']);
    expect((await call('get_state')).skippedImported).toBe(1);
    expect(values(await call('get_state', { at: 25 }))).toEqual(['a=2', 'b=7']);
    expect(values(await call('get_state', { includeImported: true, where: ['to != 3'] }))).toEqual(['b=7', 'c=9']);
  });
});

describe('recorder_status', () => {
  it('lists types with counts and fields, raw and sealed together, within its budget', async () => {
    const { call, push } = await withHits({ sealed: true });
    await push([{ type: 'damage', data: { fresh: 1 } }]);
    const { types } = await call('recorder_status');
    expect(types[0]).toMatchObject({
      type: 'damage',
      count: 3,
      fields: ['amount', 'name', 'periodic', 'pos', 'a.b', 'fresh'],
    });
    await push(Array.from({ length: 2000 }, (_, n) => ({ type: `type${n}`, source: `source${n}` })));
    const crowded = await call('recorder_status');
    expect(bytes(crowded)).toBeLessThanOrEqual(16_000);
    expect(crowded.types.length + crowded.moreTypes).toBeGreaterThanOrEqual(2003);
  });
});
