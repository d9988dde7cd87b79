import fc from 'fast-check';
import { expect, it } from 'vitest';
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

it('seals more large events of one type than fit in a frame', async () => {
  const { push, all, recorder } = await openRecorder();
  const events = Array.from({ length: 40 }, (_, n) => ({ type: 'big', data: { text: `${n}é`.repeat(60_000) } }));
  await push(events);
  await recorder.upkeep.settle();
  expect((await all()).map((row) => row.data)).toEqual(events.map((input) => input.data));
});
