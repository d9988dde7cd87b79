import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runCommand, spawnRecorder } from '../support/command.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { connectMcp, eventually, openRecorder, scratchFolder } from '../support/harness.js';

it('gives a parked agent every chat line of a log that is appended in arbitrary pieces', async () => {
  const [data, path] = [scratchFolder(), join(scratchFolder(), 'Network.log')];
  writeFileSync(path, '');
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ connectors: [{ type: 'file', path }] }));
  const recorder = await spawnRecorder(data);
  const { call } = await connectMcp(recorder.url);
  const log = readFileSync(corpusPath('act', 'westwind-kill-2019.log'));
  const received = [];
  const waiting = (async () => {
    for (let afterId = 0; !received.at(-1)?.data.message.includes('the end'); ) {
      const page = await call('events_wait', { types: ['chat', 'battle_text'], afterId });
      received.push(...page.events);
      afterId = page.lastId;
    }
  })();
  await eventually(async () => expect((await call('recorder_status')).parkedWaits).toBe(1));

  const sizes = fc.sample(fc.integer({ min: 1, max: 700 }), { seed: 2019, numRuns: log.length });
  for (let start = 0, piece = 0; start < log.length; start += sizes[piece++]) {
    appendFileSync(path, log.subarray(start, start + sizes[piece]));
    await setImmediate();
  }
  appendFileSync(path, '\n00|2019-06-14T19:00:00.0000000-07:00|0038||the end|0123456789abcdef\n');
  await waiting;

  const events = received.slice(0, -1);
  expect(events.filter(({ type }) => type === 'chat')).toHaveLength(30);
  expect(events.filter(({ type }) => type === 'battle_text')).toHaveLength(449);
  const lineTimes = log
    .toString()
    .split('\n')
    .filter((line) => line.startsWith('00|'))
    .map((line) => Date.parse(line.split('|')[1]));
  expect(events.map(({ timestamp }) => timestamp)).toEqual(lineTimes);
});

describe.each(['westwind-kill-2019', 'ramuh-wipe-2020', 'heavyweight-korean-2026'])('%s', (name) => {
  const expected = corpusJson('act', `${name}.expected.json`);
  const path = corpusPath('act', `${name}.log`);

  it('has its expected totals in events_stats', async () => {
    const { call, importBytes } = await openRecorder();
    expect(await importBytes(readFileSync(path))).toMatchObject({ format: 'act', skipped: 0 });
    const sums = async (type, periodic, groupBy) => {
      const { groups } = await call('events_stats', {
        types: [type],
        where: [`periodic = ${periodic}`],
        field: 'amount',
        groupBy,
      });
      return Object.fromEntries(groups.map(({ key, sum }) => [key[groupBy], sum]));
    };
    const perSource = (total, count) =>
      Object.fromEntries(
        Object.entries(expected.by_source).flatMap(([id, row]) => (row[count] > 0 ? [[id, row[total]]] : [])),
      );
    expect(await sums('damage', false, 'sourceId')).toEqual(perSource('damage', 'hits'));
    expect(await sums('heal', false, 'sourceId')).toEqual(perSource('healing', 'heals'));
    expect(await sums('damage', false, 'kind')).toEqual({ combat: expected.total_damage });
    expect(await sums('heal', false, 'kind')).toEqual({ combat: expected.total_healing });
    expect(await sums('damage', true, 'targetId')).toEqual(expected.dot.by_target);
    expect(await sums('heal', true, 'targetId')).toEqual(expected.hot.by_target);
    expect((await call('events_stats', { types: ['death'] })).matched).toBe(expected.death_count);
  });

  it("is stored the same whatever the host's time zone", async () => {
    const exports = [];
    for (const TZ of ['UTC', 'America/Los_Angeles', 'Asia/Kathmandu']) {
      const at = ['--data', scratchFolder()];
      await runCommand(['import', path, ...at], { env: { TZ } });
      exports.push((await runCommand(['export', ...at], { env: { TZ } })).stdout);
    }
    expect(exports[0].split('\n').length).toBeGreaterThan(expected.lines);
    expect(new Set(exports).size).toBe(1);
  });
});
