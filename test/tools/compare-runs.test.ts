import { expect, it } from 'vitest';
import { Random } from '../../src/combat/simulator/random.js';
import { openRecorder } from '../support/harness.js';

const START = Date.UTC(2026, 0, 1);

/** `count` events, evenly over `seconds`. */
const over = (seconds, count, make) =>
  Array.from({ length: count }, (_, n) => ({ timestamp: START + (n * seconds * 1000) / (count - 1 || 1), ...make(n) }));
const log = (message, level = 'info') => ({ type: 'log', data: { level, message } });

async function compare(before, now, args = {}) {
  const { call, push } = await openRecorder();
  for (const [name, events] of Object.entries({ before, now })) {
    await call('events_mark', { name });
    if (events.length > 0) await push(events);
  }
  return call('events_summarize', { mark: 'now', against: 'before', ...args });
}

it('says which types, patterns and fields are new, gone or changed', async () => {
  const run = (scans, frameMs, others) => [
    ...over(60, scans, (n) => log(`Scanned ${n} objects`)),
    ...over(60, 100, (n) => ({
      type: 'frame',
      data: { cost: { ms: frameMs + (n % 3) }, width: 800, reqId: scans + n },
    })),
    ...over(60, others.length, (n) => others[n]),
  ];
  const result = await compare(
    run(30, 16, [log('Cache is warm'), { type: 'save' }]),
    run(300, 33, [log('Texture is missing', 'error'), { type: 'retry' }]),
  );
  expect(result).toMatchObject({ matched: 402, durationMs: 60_000, against: { mark: 'before', matched: 132 } });
  expect(result.new).toEqual([
    { template: 'Texture is missing', level: 'error', count: 1, exampleId: 535 },
    { type: 'retry', count: 1 },
  ]);
  expect(result.gone).toMatchObject([{ type: 'save' }, { template: 'Cache is warm', count: 1 }]);
  expect(result.changed).toMatchObject([
    { type: 'log', count: 301, countBefore: 31 },
    { template: 'Scanned <*> objects', perMinute: { before: 30, now: 300 } },
    { type: 'frame', field: 'cost.ms', before: { p50: 17, max: 18 }, now: { p50: 34, max: 35 } },
  ]);
});

it('finds nothing in a longer run of the same behaviour', async () => {
  const random = new Random(7);
  const run = (seconds) => [
    ...over(seconds, 1, () => log(`Started as process ${seconds}`)),
    ...over(seconds, seconds * 20, () => ({
      type: 'frame',
      data: { ms: 10 + random.next() * 20, x: random.next() - 0.5 },
    })),
  ];
  expect(await compare(run(30), run(200))).toMatchObject({ new: [], gone: [], changed: [] });
});

it('sees rare spikes, a changed exit code, and one metric among others', async () => {
  const run = (isBad) => [
    ...over(10, 1000, (n) => ({ type: 'frame', data: { ms: isBad && n % 50 === 0 ? 250 : 16 + (n % 2) } })),
    ...over(10, 40, (n) => ({
      type: 'metric',
      subject: n % 2 ? 'fps' : 'heap',
      data: { value: isBad && n % 2 ? 20 : 60 },
    })),
    { type: 'exit', timestamp: START, data: { code: Number(isBad) } },
  ];
  const { changed } = await compare(run(false), run(true));
  expect(changed.map(({ field, subject }) => subject ?? field).sort()).toEqual(['code', 'fps', 'ms']);
});

it('compares the counts of runs that took no time', async () => {
  const run = (count) => Array.from({ length: count }, () => ({ type: 'hit' }));
  expect((await compare(run(10), run(100))).changed).toEqual([{ type: 'hit', count: 100, countBefore: 10 }]);
});

it('keeps errors through the cut, and counts what it leaves out', async () => {
  const types = Array.from({ length: 200 }, (_, n) => ({ type: `type_${n}` }));
  const result = await compare([log('Ready')], [...types, log('Ready'), log('Out of memory', 'fatal')], {
    maxBytes: 1024,
  });
  expect(JSON.stringify(result).length).toBeLessThanOrEqual(1024);
  expect(result.new[0].template).toBe('Out of memory');
  expect(result.new.length + result.moreDifferences).toBe(201);
});

it('explains an empty run, an unknown mark and a missing one', async () => {
  expect((await compare([log('Ready')], [])).note).toContain('between the mark "now" and the next');
  await expect(compare([], [], { against: 'befor' })).rejects.toThrow('There is no mark "befor"');
  await expect(compare([], [], { mark: undefined })).rejects.toThrow('Give mark too');
});
