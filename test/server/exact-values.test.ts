import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Producer } from '../../src/client/index.js';
import { parseJson } from '../../src/common/json.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';

const IDS = ['76561197960265729', '76561197960265730'];
const joins = IDS.map((id) => `{"type":"join","data":{"steamId":${id}}}`);
const steamIdsOf = (events) => events.map(({ data }) => data.steamId);

describe('whole numbers past 2^53', () => {
  it('become text wherever JSON has a value, and nothing else changes', () => {
    const digits = fc.bigInt({ min: -(10n ** 22n), max: 10n ** 22n });
    const nearLimit = fc.bigInt({ min: 2n ** 53n - 2n, max: 2n ** 53n + 2n });
    const integer = fc
      .oneof(digits, nearLimit)
      .map((value) => [String(value), Number.isSafeInteger(Number(value)) ? Number(value) : String(value)]);
    const text = fc
      .array(fc.constantFrom('"', '\\', ':', ',', ' ', ']', IDS[0]))
      .map((parts) => [JSON.stringify(parts.join('')), parts.join('')]);
    const fraction = fc.constantFrom(`0.${IDS[0]}`, `${IDS[0]}.5`, `${IDS[0]}e-3`, `1e-${IDS[0]}`);
    const item = fc.oneof(
      integer,
      text,
      fraction.map((json) => [json, Number(json)]),
    );
    const property = fc.property(fc.array(item), fc.constantFrom(',', ' ,\r\n\t'), (items, comma) => {
      expect(parseJson(`[${items.map(([json]) => json).join(comma)}]`)).toEqual(items.map(([, value]) => value));
    });
    fc.assert(property, { seed: 9, numRuns: 300 });
    expect(parseJson(IDS[0])).toBe(IDS[0]);
    for (const broken of [`{${IDS[0]}:1}`, `[0${IDS[0]}]`, `[${IDS[0]},]`]) expect(() => parseJson(broken)).toThrow();
  });

  it('stay apart on every way in', async () => {
    const { url, post, push, importBytes, all } = await startServer();
    const typed = (type) => ({ 'content-type': type });
    await post('/v1/events?source=json', `[${joins}]`);
    await post('/v1/events?source=ndjson', joins.join('\n'), typed('application/x-ndjson'));
    await importBytes(joins.join('\n'), { name: 'file' });
    const cloud = joins.map((json) => json.replace('{', '{"specversion":"1.0","id":"1","source":"cloud",'));
    await post('/v1/events', `[${cloud}]`, typed('application/cloudevents-batch+json'));
    const withBigInts = IDS.map((id) => ({ type: 'join', data: { steamId: BigInt(id) } }));
    await push(withBigInts, { source: 'library' });
    const producer = new Producer({ url, source: 'client' });
    for (const event of withBigInts) await producer.push(event);
    await producer.flush();
    (await openSocket(url)).socket.send(`{"op":"push","events":[${joins}]}`);

    for (const source of ['json', 'ndjson', 'file', 'cloud', 'library', 'client', 'ws']) {
      await eventually(async () => expect(await all({ sources: [source] })).toHaveLength(2));
      expect(steamIdsOf(await all({ sources: [source] })), source).toEqual(IDS);
    }
    const record = `{"attributes":[{"key":"steamId","value":{"intValue":${IDS[0]}}}]}`;
    await post('/v1/logs', `{"resourceLogs":[{"scopeLogs":[{"logRecords":[${record}]}]}]}`);
    expect(await all({ types: ['log'] })).toMatchObject([{ data: { attributes: { steamId: IDS[0] } } }]);
  });

  it('stores a small BigInt as a number, and leaves the object that it was given alone', async () => {
    const { push, all } = await openRecorder();
    const event = { type: 'join', timestamp: 5n, data: { party: [{ size: 4n }] } };
    await push([event]);
    expect(await all()).toMatchObject([{ timestamp: 5, data: { party: [{ size: 4 }] } }]);
    expect(event.data.party[0].size).toBe(4n);
  });

  it('are told apart by where and groupBy, and compared and summed as numbers', async () => {
    const { post, call, all } = await startServer();
    await post('/v1/events', `[${joins},{"type":"join","data":{"steamId":100000000000000000}}]`);
    const matching = async (where) => steamIdsOf(await all({ where: [where] }));
    expect(await matching(`steamId = ${IDS[0]}`)).toEqual([IDS[0]]);
    expect(await matching(`steamId > ${IDS[0]}`)).toEqual([IDS[1], '100000000000000000']);
    expect(await matching('steamId < 9')).toEqual([]);
    expect(await matching('steamId >= 1e17')).toEqual(['100000000000000000']);
    expect(await call('events_stats', { groupBy: ['steamId'] })).toMatchObject({ groupCount: 3 });
    expect((await call('events_stats', { field: 'steamId' })).groups).toMatchObject([{ max: 1e17 }]);
  });
});

describe('timestamps in another unit', () => {
  const UNITS = [
    ['seconds', 1_772_395_200.25],
    ['microseconds', 1_772_395_200_000_001],
    ['nanoseconds', 1_772_395_200_000_000_000],
  ];

  it.each(UNITS)('in %s are stored as given, with a note in the answer and the status', async (unit, timestamp) => {
    const { post, importBytes, all, call } = await startServer();
    const event = { type: 'join', timestamp };
    const note = expect.stringContaining(`Unix ${unit}`);
    expect((await post('/v1/events', [event, event])).body).toMatchObject({ stored: 2, notes: [note] });
    expect(await importBytes(JSON.stringify(event))).toMatchObject({ events: 1, notes: [note] });
    expect(await all()).toMatchObject([event, event, event]);
    expect((await call('recorder_status')).sources).toMatchObject([{ lastError: note }, { lastError: note }]);
  });

  it('are not suspected in Unix ms, ISO 8601 or the time since a game began', async () => {
    const { push } = await openRecorder();
    const events = [1_772_395_200_000, '2026-03-01T20:00:00Z', 90_000].map((timestamp) => ({ type: 'a', timestamp }));
    expect(await push(events)).toEqual({ stored: 3, throttled: 0, duplicates: 0, rejected: [], lastId: 3 });
  });

  it('can be exported although they are past the last date', async () => {
    const [data, file] = [scratchFolder(), join(scratchFolder(), 'events.ndjson')];
    writeFileSync(file, '{"type":"join","timestamp":1772395200000000000}\n');
    await runInProcess(['import', file, '--data', data]);
    const { stdout } = await runInProcess(['export', '--format', 'csv', '--data', data]);
    expect(stdout).toContain('1,1772395200000000000,');
  });
});
