// Afterlog beside Redis Streams, JetStream and a plain SQLite table. BENCH_EVENTS and BENCH_RUNS set the size; -t picks a part.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { startCommand } from '../support/command.js';
import { eventually, scratchFolder } from '../support/harness.js';
import {
  afterlogOverHttp,
  afterlogOverSocket,
  ceiling,
  filled,
  isInstalled,
  jetStream,
  RELEASE,
  redis,
  releasedMain,
  VERSIONS,
} from './support/contenders.js';
import {
  directoryBytes,
  EVENTS,
  median,
  medianMs,
  processUse,
  RUNS,
  report,
  round,
  throughput,
  timed,
} from './support/measure.js';
import { plainTable } from './support/plain-table.js';
import { HARD_SHAPES, inBatches, raidLines, withChat, withIsoTimes, worldLines } from './support/workload.js';

const QUERY_RUNS = 21;
const RARE_TYPE = 'death';
const ABSENT_TEXT = 'no such phrase';

const lines = [...raidLines(EVENTS)];
const batches = [...inBatches(lines)];
const [firstTime, lastTime] = [lines[0], lines.at(-1)].map((line) => JSON.parse(line).timestamp);
const hasRedis = isInstalled('redis-server');

/** Each run asks for another window, so that no cache holds its chunks. */
function windowOf(run) {
  const since = Math.round(firstTime + ((run + 0.5) / QUERY_RUNS) * (lastTime - firstTime));
  return { since, before: since + 10_000 };
}

const QUERIES = {
  'last 100 of a rare type': {
    tool: (call) => call('query_events', { types: [RARE_TYPE], count: 100, maxBytes: 1 << 20 }),
    sql: (all) => all('SELECT * FROM events WHERE type = ? ORDER BY id DESC LIMIT 100', RARE_TYPE),
  },
  'a 10-second window': {
    tool: (call, run) => call('query_events', { ...windowOf(run), count: 10_000, maxBytes: 1 << 20 }),
    sql: (all, run) => all('SELECT * FROM events WHERE timestamp BETWEEN ? AND ?', ...Object.values(windowOf(run))),
  },
  'a chat substring': {
    tool: (call) => call('query_events', { types: ['chat'], contains: ABSENT_TEXT }),
    sql: (all) => all("SELECT * FROM events WHERE type = 'chat' AND data LIKE ?", `%${ABSENT_TEXT}%`),
  },
  'group-by sum': {
    tool: (call) => call('events_stats', { field: 'amount', groupBy: ['sourceId'], maxBytes: 1 << 20 }),
    sql: (all) =>
      all("SELECT data ->> 'sourceId' AS id, count(*), sum(data ->> 'amount') AS sum FROM events GROUP BY 1"),
  },
};

const SUMMARIES = [
  ['query_events', { count: 1 }],
  ['get_state', {}],
  ['get_chat_log', { count: 1 }],
  ['recorder_status', {}],
];

it.each([
  ['the raid', () => lines],
  ['the open world', () => [...worldLines(EVENTS)]],
])('ingest and disk, %s', async (workload, makeLines) => {
  const lines = makeLines();
  const [batches, isoBatches] = [[...inBatches(lines)], [...inBatches(withIsoTimes(lines))]];
  const contenders = {
    'Afterlog, HTTP': afterlogOverHttp,
    'Afterlog, ISO times': afterlogOverHttp,
    [RELEASE]: () => afterlogOverHttp(undefined, releasedMain()),
    'Afterlog, WebSocket': afterlogOverSocket,
    ...(hasRedis && { Redis: redis }),
    ...(isInstalled('nats-server') && { JetStream: jetStream }),
    'HTTP and JSON.parse only': ceiling,
  };
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, { rates: [], sizes: [] }]));
  for (let run = 0; run < RUNS; run++) {
    for (const [name, start] of Object.entries(contenders)) {
      const { send, stop, data } = await start();
      results[name].rates.push(await throughput(name.includes('ISO') ? isoBatches : batches, send));
      await stop();
      if (data) results[name].sizes.push(directoryBytes(data) / EVENTS);
    }
  }
  const ours = median(results['Afterlog, HTTP'].rates);
  const rows = Object.entries(results).map(([name, { rates, sizes }]) => ({
    name,
    'k events/s': round(median(rates)),
    runs: rates.map(round).join(' '),
    'Afterlog over HTTP is': `${round(ours / median(rates))}x`,
    'bytes an event': sizes.length > 0 ? round(median(sizes)) : '',
  }));
  report(
    `${workload}: ${EVENTS} events of ${Math.round(lines.reduce((sum, line) => sum + line.length, 0) / EVENTS)} bytes`,
    rows,
  );
  expect(ours).toBeGreaterThan(0);
});

it('parked waits', async () => {
  const filters = [
    (n) => ({ types: [`custom_${n}`] }),
    (n) => ({ types: ['damage'], subject: `actor ${n}` }),
    (n) => ({ types: ['chat'], contains: `phrase ${n}` }),
    (n) => ({ types: ['damage'], where: [`amount > ${1e9 + n}`] }),
    (n) => ({ sources: [`plugin ${n}`] }),
  ];
  const rates = { 0: [], 1000: [] };
  for (let run = 0; run < 2 * RUNS; run++) {
    const count = run % 2 ? 1000 : 0;
    const recorder = await afterlogOverHttp();
    const call = recorder.tool;
    const waits = Array.from({ length: count }, (_, n) =>
      call('events_wait', { ...filters[n % filters.length](n), timeoutMs: 50_000 }),
    );
    const expectParked = async () => expect((await recorder.call('recorder_status')).parkedWaits).toBe(count);
    await eventually(expectParked);
    rates[count].push(await throughput(batches, recorder.send));
    await expectParked();
    await Promise.all([recorder.stop(), ...waits]);
  }
  const [without, parked] = [median(rates[0]), median(rates[1000])];
  report('Ingest, k events/s', [
    { 'no waits': round(without), '1,000 waits': round(parked), 'slower by %': round(100 - (100 * parked) / without) },
  ]);
});

async function compareQueries(title, content, names) {
  const call = (await afterlogOverHttp((await filled([...inBatches(content)])).data)).tool;
  const all = plainTable(content);
  const total = (groups) => groups.reduce((sum, group) => sum + (group.sum ?? 0), 0);
  expect(total((await QUERIES['group-by sum'].tool(call)).groups)).toBe(total(QUERIES['group-by sum'].sql(all)));
  const rows = {};
  for (const name of names) {
    const { tool, sql } = QUERIES[name];
    const runs = name === 'group-by sum' ? 5 : QUERY_RUNS;
    const [ours, table] = [[], []];
    for (let run = 0; run < runs; run++) {
      ours.push(await timed(() => tool(call, run)));
      table.push(await timed(() => sql(all, run)));
    }
    rows[name] = {
      'Afterlog over HTTP': round(median(ours)),
      'its first call': round(ours[0]),
      'table in process': round(median(table)),
      'Afterlog is': `${round(median(table) / median(ours))}x`,
    };
  }
  report(`${title}, median ms`, rows);
}

it('queries', () => compareQueries('Queries', lines, Object.keys(QUERIES)));

it('queries among much chat', () =>
  compareQueries('With one event in ten chat', withChat(lines, 10), ['a chat substring']));

it('ten times the events', async () => {
  const rows = {};
  for (const [[version, main], count] of Object.entries(VERSIONS).flatMap((entry) => [
    [entry, EVENTS],
    [entry, 10 * EVENTS],
  ])) {
    const { data, peakMb } = await filled(inBatches(raidLines(count)), main());
    const starts = [];
    for (let run = 0; run < RUNS; run++) {
      const starting = startCommand(['serve', '--port', '0', '--data', data], { main: main() });
      starts.push(await timed(() => once(starting.child.stdout, 'data')));
      await starting.stop();
    }
    const recorder = await afterlogOverHttp(data, main());
    const call = recorder.tool;
    const row = { 'peak MB writing': peakMb, 'start-up ms': round(median(starts)) };
    for (const [name, { tool }] of Object.entries(QUERIES)) {
      row[name] = await medianMs(name === 'group-by sum' ? 1 : QUERY_RUNS, (run) => tool(call, run));
    }
    for (const [tool, args] of SUMMARIES) {
      const firstMs = await timed(() => call(tool, args));
      row[`${tool} ${JSON.stringify(args)}`] =
        `${await medianMs(QUERY_RUNS, () => call(tool, args))} (first ${round(firstMs)})`;
    }
    const { events } = await call('recorder_status', {});
    rows[`${version}, ${events}`] = { ...row, 'peak MB reading': processUse(recorder.child.pid).peakMb };
    expect(events).toBeGreaterThan(0.9 * count);
    await recorder.stop();
  }
  const turned = Object.keys(Object.values(rows)[0]).map((key) => [
    key,
    Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, row[key]])),
  ]);
  report('By the events stored', Object.fromEntries(turned));
});

it.each(Object.entries(VERSIONS))('idle, %s', async (version, main) => {
  const [data, folder] = [scratchFolder(), scratchFolder()];
  for (let n = 0; n < 20; n++)
    writeFileSync(join(folder, `${n}.ndjson`), `${batches[n % batches.length].join('\n')}\n`);
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ connectors: [{ type: 'file', path: folder }] }));
  const { child, call } = await afterlogOverHttp(data, main());
  await setTimeout(40_000);
  const before = processUse(child.pid);
  const elapsedMs = await timed(() => setTimeout(20_000));
  const { cpuMs, memoryMb } = processUse(child.pid);
  report(`${version} idle, following a folder of 20 logs`, [
    { '% of a core': round((100 * (cpuMs - before.cpuMs)) / elapsedMs), MB: memoryMb },
  ]);
  expect((await call('recorder_status')).sources).toMatchObject([{ connected: true }]);
});

it('shapes that hurt', async () => {
  const some = lines.slice(0, EVENTS / 4);
  const reshaped = (change) => [...inBatches(some.map((line, n) => JSON.stringify(change(JSON.parse(line), n))))];
  const shapes = {
    'as they are': () => [...inBatches(some)],
    'one event a request': () => [...inBatches(some.slice(0, some.length / 10), 1)],
    ...Object.fromEntries(Object.entries(HARD_SHAPES).map(([name, change]) => [name, () => reshaped(change)])),
  };
  const rows = {};
  for (const [name, make] of Object.entries(shapes)) {
    const content = make();
    const inFlight = content[0].length === 1 ? 32 : 4;
    const recorder = await afterlogOverHttp();
    const rate = round(await throughput(content, recorder.send, inFlight));
    const windowMs = await medianMs(3, () =>
      recorder.tool('query_events', { since: firstTime + 60_000, before: firstTime + 70_000 }),
    );
    expect((await recorder.stop()).code).toBe(0);
    rows[name] = {
      'k events/s': rate,
      'bytes an event': round(directoryBytes(recorder.data) / content.flat().length),
      'window ms': windowMs,
    };
    for (const [peerName, start] of Object.entries({
      'HTTP and JSON.parse only': ceiling,
      ...(hasRedis && { Redis: redis }),
    })) {
      const peer = await start();
      rows[name][peerName] = round(await throughput(content, peer.send, inFlight));
      await peer.stop();
    }
  }
  report('Shapes that hurt', rows);
});
