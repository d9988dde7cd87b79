import fc from 'fast-check';
import { expect, it } from 'vitest';
import { select } from '../../src/query/filter.js';
import { openRecorder } from '../support/harness.js';

const text = fc.string({ unit: 'binary', maxLength: 8 });
const key = fc.oneof(fc.constantFrom('a', 'b', '0', '__proto__', 'constructor', '', 'x.y', '\n'), text);
const data = fc
  .array(fc.tuple(key, fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.constantFrom('\ud800', 'same', null))))
  .map(Object.fromEntries);
const event = fc.record(
  {
    timestamp: fc.oneof(fc.nat(), fc.double({ min: 0, max: 2e12, noNaN: true })),
    source: fc.constantFrom('one', 'zwölf'),
    kind: fc.constantFrom('data', 'log'),
    type: fc.constantFrom('a', 'b', "c'; DROP TABLE chunks; --"),
    subject: fc.option(text),
    data: fc.option(data),
  },
  { requiredKeys: ['timestamp', 'source', 'kind', 'type'] },
);

it('gives back exactly what went in, key order included, raw and sealed', async () => {
  const { push, all, recorder } = await openRecorder();
  const events = JSON.parse(JSON.stringify(fc.sample(event, { seed: 11, numRuns: 4000 })));
  const expected = events.map((input, index) => JSON.stringify({ id: index + 1, ...input }));
  const stored = async () => (await all()).map((row) => JSON.stringify(row));
  await push(events);
  expect(await stored()).toEqual(expected);
  await recorder.upkeep.settle();
  expect((await recorder.upkeep.verify()).chunks).toBeGreaterThan(0);
  expect(await stored()).toEqual(expected);
});

it('gives back columns of whole numbers of every width, step and length, whatever else turns up in them', async () => {
  const bound = fc.constantFrom(1, 255, 256, 65_536, 2 ** 31, 2 ** 32, 2 ** 48, 2 ** 50, Number.MAX_SAFE_INTEGER);
  const numbers = bound.chain((max) =>
    fc.array(fc.oneof(fc.constantFrom(0, max, -max), fc.integer({ min: -max, max })), { maxLength: 80, size: 'max' }),
  );
  const column = fc
    .tuple(numbers, fc.boolean(), fc.constantFrom([], [], [], [0.5], ['7'], [null, 7], [true]))
    .map(([values, isSorted, strays]) => [...(isSorted ? values.sort((a, b) => a - b) : values), ...strays]);
  const columns = JSON.parse(JSON.stringify(fc.sample(column, { seed: 12, numRuns: 300 })));
  const { push, all, recorder } = await openRecorder();
  for (const [n, values] of columns.entries()) await push(values.map((value) => ({ type: `t${n}`, data: { value } })));
  const stored = async () => (await all()).map(({ data }) => data.value);
  expect(await stored()).toEqual(columns.flat());
  await recorder.upkeep.settle();
  expect(await stored()).toEqual(columns.flat());
});

it('gives back decimals, and text that looks like hex or base64, as they were written', async () => {
  const decimal = (scale) => fc.integer().map((n) => n / scale);
  const bytes = fc.uint8Array({ minLength: 20, maxLength: 40 }).map(Buffer.from);
  const spelt = (spell) => bytes.map(spell);
  const usual = [
    ...[10, 100, 1e9, 3].map(decimal),
    spelt((buffer) => buffer.toString('hex')),
    spelt((buffer) => buffer.toString('hex').toUpperCase()),
    spelt((buffer) => buffer.toString('base64')),
  ];
  const strays = [[], [1e-7], [0.1 + 0.2], [1e300], [2 ** 50], ['aB'], ['abc'], [''], ['QR=='], ['QQ'], ['_-_-']];
  const columns = usual.flatMap((value, n) =>
    strays.map((stray) => [...fc.sample(value, { seed: n, numRuns: 70 }), ...stray]),
  );
  const { push, all, recorder } = await openRecorder();
  for (const [n, values] of columns.entries()) await push(values.map((value) => ({ type: `t${n}`, data: { value } })));
  const stored = async () => (await all()).map(({ data }) => data.value);
  expect(await stored()).toEqual(columns.flat());
  await recorder.upkeep.settle();
  expect(await stored()).toEqual(columns.flat());
});

it('reads a time in any usual spelling of ISO 8601, and refuses a day that does not exist', async () => {
  const { push, all } = await openRecorder();
  const noon = Date.UTC(2028, 1, 29, 12);
  const times = {
    '2028-02-29T12:00:00Z': noon,
    '2028-02-29 12:00:00': noon,
    '2028-02-29T17:45:00.1239999+05:45': noon + 123,
    '2028-02-29T04:00:00.5-0800': noon + 500,
    '2028-02-28T24:00:00Z': noon - 12 * 3_600_000,
  };
  const impossible = ['2027-02-29T12:00:00Z', '2028-04-31T12:00:00Z', '2028-13-01T12:00:00Z', '2028-02-01T12:61:00Z'];
  const { rejected } = await push(
    [...Object.keys(times), ...impossible].map((timestamp) => ({ type: 'a', timestamp })),
  );
  expect(rejected).toHaveLength(impossible.length);
  expect((await all()).map(({ timestamp }) => timestamp)).toEqual(Object.values(times));
});

it('finds, counts and deletes each of many rare types, which share their chunks', async () => {
  const { push, all, call, recorder, reopen } = await openRecorder();
  await push(Array.from({ length: 900 }, (_, n) => ({ type: `t${n % 300}`, data: { [`k${n % 300}`]: n } })));
  await recorder.upkeep.settle();
  expect(await recorder.upkeep.verify()).toMatchObject({ chunks: 1, problems: [] });
  expect((await all({ types: ['t7'] })).map(({ data }) => data)).toEqual([{ k7: 7 }, { k7: 307 }, { k7: 607 }]);
  await call('events_delete', { types: ['t7'] });
  const later = await reopen();
  expect(await later.all({ types: ['t7'] })).toEqual([]);
  expect((await later.call('recorder_status', { types: ['t8'] })).types).toMatchObject([{ count: 3, fields: ['k8'] }]);
  expect(await later.call('query_events', { types: ['t8'], afterId: 0 })).toMatchObject({ historyLost: false });
  expect(await later.all()).toHaveLength(897);
});

it('finds by text, subject and source in sealed chunks just what is there', async () => {
  const piece = fc.constantFrom('Σ', 'σ', 'ς', 'İ', 'A', 'n', '\n', '"', '\\', '\u001f', '😀', '\ud83d', 'ß');
  const phrase = (maxLength) => fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(''));
  const texts = fc.sample(phrase(5), { seed: 13, numRuns: 150 });
  const places = [
    (text) => ({ subject: text }),
    (text) => ({ data: { text } }),
    (text) => ({ data: { in: [{ text }] } }),
  ];
  const { push, recorder } = await openRecorder();
  await push(texts.map((text, n) => ({ type: `t${n}`, source: `s${n % 7}`, ...places[n % 3](text) })));
  await recorder.upkeep.settle();
  async function found(filter) {
    const { events } = await recorder.log.page({ selection: select(filter), afterId: 0, count: 200, maxBytes: 1e6 });
    return events.map(({ id }) => id - 1);
  }
  const where = (test) => [...texts.keys()].filter((n) => test(texts[n], n));
  for (const contains of fc.sample(phrase(2), { seed: 14, numRuns: 150 })) {
    expect(await found({ contains })).toEqual(where((text) => text.toLowerCase().includes(contains.toLowerCase())));
  }
  expect(await found({ subject: texts[3] })).toEqual(where((text, n) => n % 3 === 0 && text === texts[3]));
  expect(await found({ sources: ['s2'] })).toEqual(where((_, n) => n % 7 === 2));
});

it('seals more large events of one type than fit in a frame', async () => {
  const { push, all, recorder } = await openRecorder();
  const events = Array.from({ length: 40 }, (_, n) => ({ type: 'big', data: { text: `${n}é`.repeat(60_000) } }));
  await push(events);
  await recorder.upkeep.settle();
  expect((await all()).map((row) => row.data)).toEqual(events.map((input) => input.data));
});
