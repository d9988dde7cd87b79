// Times the analyses of one long fight and a season's progress and a store of many fights, and measures the memory of importing a large log.
// FIGHT_EVENTS, FIGHT_COUNT and LOG_MB set the sizes.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { simulateSeason } from '../../src/combat/simulator/season.js';
import { logOf, SETTING } from '../combat/act-night.js';
import { T0 } from '../combat/split.js';
import * as act from '../support/act-lines.js';
import { spawnRecorder } from '../support/command.js';
import { folderBytes, openRecorder, scratchFolder } from '../support/harness.js';
import { timedImport, VERSIONS } from './support/contenders.js';
import { median } from './support/measure.js';

const FIGHT_EVENTS = Number(process.env.FIGHT_EVENTS ?? 100_000);
const FIGHT_COUNT = Number(process.env.FIGHT_COUNT ?? 5000);
const LOG_MB = Number(process.env.LOG_MB ?? 1000);
const RUNS = 15;

/** A data directory with the events sealed. */
async function stored(events) {
  const { push, recorder, data } = await openRecorder();
  for (let start = 0; start < events.length; start += 5000) await push(events.slice(start, start + 5000));
  await recorder.upkeep.settle();
  await recorder.close();
  return data;
}

/** A recorder in a process of its own, newly started on the sealed events. */
const serving = async (events) => spawnRecorder(await stored(events));

const seasonOf = (options) => [...simulateSeason({ startAt: T0, ...options })].flatMap(({ events }) => events);

function heapBytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}

async function time(call, tool, args = {}) {
  const timesMs = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await call(tool, args);
    timesMs.push(Math.round(10 * (performance.now() - start)) / 10);
  }
  return {
    call: `${tool} ${JSON.stringify(args)}`,
    firstMs: timesMs[0],
    medianMs: median(timesMs),
  };
}

it('analyses a long fight', async () => {
  const wipeOf = (pullMs) => [...simulateRaid({ startAt: T0, pulls: 1, raiderCount: 24, pullMs })];
  const { call } = await serving(wipeOf((1.02 * 600_000 * FIGHT_EVENTS) / wipeOf(600_000).length));
  const [{ eventCount, deaths }] = (await call('combat_recording_list')).encounters;
  const rows = [];
  for (const metric of ['damage', 'healing', 'taken', 'casts', 'uptime'])
    rows.push(await time(call, 'combat_breakdown', { metric }));
  for (const tool of ['combat_deaths', 'combat_state', 'analyze_combat_recording']) rows.push(await time(call, tool));
  console.log(`A fight of ${eventCount} events and ${deaths} deaths, over HTTP:`);
  console.table(rows);
  expect(eventCount).toBeGreaterThan(0.9 * FIGHT_EVENTS);
});

it('sums up a season', async () => {
  const data = await stored(seasonOf({ pulls: 200 }));
  const bytes = folderBytes(data);
  const { call } = await spawnRecorder(data);
  const [{ id, eventCount }] = (await call('combat_recording_list', { outcome: 'kill', includeTrash: false }))
    .encounters;
  const [breakdown, progress] = [
    await time(call, 'combat_breakdown', { encounterIds: [id] }),
    await time(call, 'combat_progress'),
  ];
  const tally = (metric, more) => time(call, 'combat_breakdown', { metric, since: T0, ...more });
  console.log(`200 pulls in ${bytes} bytes. The one fight has ${eventCount} events.`);
  console.table([breakdown, progress, await tally('deaths', { firstDeaths: 1 }), await tally('interrupts')]);
  expect(progress.medianMs).toBeLessThan(5 * breakdown.medianMs);
});

/** What a store's size costs in starting, committing and memory. */
async function costsOf(data) {
  const [openMs, commitMs] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    const { push, recorder } = await openRecorder({}, data);
    const opened = performance.now();
    for (let commit = 0; commit < 200; commit++) await push([{ type: 'note' }]);
    openMs.push(opened - start);
    commitMs.push((performance.now() - opened) / 200);
    await recorder.close();
  }
  const { call, recorder } = await openRecorder({}, data);
  const heapBefore = heapBytes();
  const { matched } = await call('combat_recording_list');
  const listMb = (heapBytes() - heapBefore) / 1e6;
  await recorder.close();
  return { fights: matched, openMs: median(openMs), commitMs: median(commitMs), listMb };
}

it('keeps a year of fights', async () => {
  const data = await stored(seasonOf({ weeks: 52, pulls: FIGHT_COUNT / 2, pullMs: 3000, raiderCount: 20 }));
  console.table([await costsOf(await stored([])), await costsOf(data)]);
  const { call } = await spawnRecorder(data);
  console.table([
    await time(call, 'combat_recording_list'),
    await time(call, 'combat_recording_list', { maxBytes: 1 << 20 }),
    await time(call, 'combat_progress'),
    await time(call, 'combat_breakdown'),
  ]);
  expect((await call('combat_recording_list')).matched).toBeGreaterThan(0.9 * FIGHT_COUNT);
});

it('imports a large log', () => {
  const path = join(scratchFolder(), 'Network.log');
  appendFileSync(path, logOf(SETTING));
  let pulls = 0;
  for (let bytes = 0; bytes < LOG_MB * 1e6; pulls++) {
    const from = pulls * 700_000;
    const lines = Array.from({ length: 10_000 }, (_, step) => [
      act.damageLine(from + step * 60, act.TANK, act.BOSS, 1 + Math.floor(Math.random() * 90_000)),
      step % 4
        ? act.hpLine(from + step * 60, act.BOSS, 5_000_000 - step * 400)
        : act.statusLine(from + step * 60, act.HEALER, act.TANK),
    ]);
    const text = logOf([...lines.flat(), act.wipeLine(from + 600_000)]);
    appendFileSync(path, text);
    bytes += text.length;
  }
  const rows = Object.entries(VERSIONS).map(([version, main]) => {
    const { report, seconds, peakMb } = timedImport(path, scratchFolder(), main());
    expect(report.encounters).toHaveLength(pulls);
    return { version, seconds, peakMb };
  });
  console.log(`${LOG_MB} MB of ACT lines, ${pulls} pulls:`);
  console.table(rows);
});
