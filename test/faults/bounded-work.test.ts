import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { runCommand, spawnRecorder, startCommand } from '../support/command.js';
import { eventually, postJson, scratchFolder } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { dataFolder, heapCap, isLinux, KiB, MiB, upTo } from './support.js';

const peakBytes = ({ pid }) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * KiB;

async function pushMany(url, count, eventAt) {
  for (let first = 0; first < count; first += 20_000) {
    const events = upTo(Math.min(20_000, count - first)).map((index) => eventAt(first + index));
    expect((await postJson(`${url}/v1/events`, events)).status).toBe(200);
  }
}

async function recordFight(hits) {
  const data = dataFolder();
  const { url, stop } = await spawnRecorder(data);
  const startedAt = Date.now() - 3_600_000;
  await postJson(`${url}/v1/events`, { type: 'combat_start', timestamp: startedAt, data: { mark: 'encounter' } });
  await pushMany(url, hits, (index) => ({
    type: 'damage',
    timestamp: startedAt + Math.floor(index / 4),
    data: { sourceId: `P${index % 8}`, targetId: 'Boss', actionId: `A${index % 30}`, amount: 2, critical: false },
  }));
  await postJson(`${url}/v1/events`, {
    type: 'combat_end',
    timestamp: startedAt + hits / 4,
    data: { mark: 'encounter' },
  });
  await stop();
  return spawnRecorder(data);
}

describe.runIf(isLinux)('memory', () => {
  it('refuses to analyse a fight of 2.2 million hits, and offers a tool that can sum it', async () => {
    const { call, child } = await recordFight(2_200_000);
    for (const tool of ['combat_breakdown', 'analyze_combat_recording']) {
      await expect(call(tool)).rejects.toMatchObject({
        code: 'limit_exceeded',
        message: expect.stringContaining('events_stats'),
      });
    }
    // Both ends are inclusive, and there are four hits a millisecond.
    const slice = { fromMs: 1000, toMs: 60_999 };
    expect(await call('combat_breakdown', { side: 'all', ...slice })).toMatchObject({ total: 480_000 });
    expect(await call('analyze_combat_recording', slice)).toMatchObject({
      matchedRows: 240_000,
      retainedRows: 2_200_002,
    });
    expect(await call('combat_deaths')).toMatchObject({ deathCount: 0 });
    const { groups } = await call('events_stats', { types: ['damage'], field: 'amount', percentiles: [50] });
    expect(groups).toMatchObject([{ sum: 4_400_000, p50: 2 }]);
    expect(peakBytes(child)).toBeLessThan(600e6);
  });

  it('analyses a fight just within the limit, for three callers at once', async () => {
    const { call, child } = await recordFight(740_000);
    const results = await Promise.all(upTo(3).map(() => call('combat_breakdown', { side: 'all' })));
    expect(results.map(({ total }) => total)).toEqual([1_480_000, 1_480_000, 1_480_000]);
    expect(await call('combat_breakdown', { side: 'all', by: 'cast' })).toMatchObject({ total: 1_480_000 });
    expect(peakBytes(child)).toBeLessThan(600e6);
  });

  it('stores four full requests of the smallest events, over HTTP and WebSocket', async () => {
    const { url, child } = await spawnRecorder(dataFolder());
    const events = `[${Array(1_290_000).fill('{"type":"a"}')}]`;
    const overSocket = async () => {
      const { socket } = await openSocket(url);
      socket.send(`{"op":"push","events":${events}}`);
      return new Promise((resolve) => socket.once('message', (ack) => resolve(JSON.parse(ack))));
    };
    const overHttp = async (body, headers) => (await postJson(`${url}/v1/events`, body, headers)).body;
    const gzipped = overHttp(gzipSync(events), { 'content-encoding': 'gzip' });
    const acks = await Promise.all([gzipped, overHttp(events), overHttp(events), overSocket()]);
    expect(acks.map(({ stored }) => stored)).toEqual(Array(4).fill(1_290_000));
    expect(peakBytes(child)).toBeLessThan(700e6);
  });

  it('answers busy to large requests that it has no room to hold, and takes them afterwards', async () => {
    const { url, child, call } = await spawnRecorder(dataFolder());
    const body = Buffer.from('{"type":"a"}'.padEnd(16 * MiB));
    const answers = await Promise.all(upTo(60).map(() => postJson(`${url}/v1/events`, body)));
    const refused = answers.filter(({ status }) => status !== 200);
    expect(new Set(refused.map(({ body }) => body.error.code))).toEqual(new Set(['busy']));
    expect(await call('recorder_status')).toMatchObject({ events: 60 - refused.length });
    expect((await postJson(`${url}/v1/events`, body)).body).toMatchObject({ stored: 1 });
    expect(peakBytes(child)).toBeLessThan(600e6);
  });
});

it('gives 101 percentiles of 50,000 groups on a small heap', async () => {
  const { url, call } = await spawnRecorder(dataFolder(), [], heapCap(128));
  await pushMany(url, 100_000, (index) => ({ type: 'sample', data: { group: index % 50_000, value: index } }));
  const result = await call('events_stats', { groupBy: ['group'], field: 'value', percentiles: upTo(101) });
  expect(result).toMatchObject({ groupCount: 50_000, hasMore: true, nextOffset: result.groups.length });
  expect(result.groups[0]).toMatchObject({ key: { group: 49_999 }, p0: 49_999, p50: 49_999, p51: 99_999 });
});

describe('a small gzip of many lines', () => {
  function gzipOf(line) {
    const file = join(scratchFolder(), 'many.ndjson.gz');
    writeFileSync(file, gzipSync(`{"type":"a"}\n${line.repeat((60 * MiB) / line.length)}`));
    return file;
  }

  it('stops at a limit if the lines are bad', async () => {
    const { code, stderr } = await runCommand(['import', gzipOf('x\n'), '--format=ndjson', '--data', dataFolder()]);
    expect(stderr).toMatch(/limit of one bad line .* line 2: Not JSON/);
    expect(code).toBe(1);
  });

  it('stops at Ctrl+C, also in the recorder that is doing the work', async () => {
    const data = dataFolder();
    const { call } = await spawnRecorder(data);
    const stored = async () => (await call('recorder_status')).events;
    const { stop } = startCommand(['import', gzipOf('{"type":"a"}\n'), '--data', data]);
    await eventually(async () => expect(await stored()).toBeGreaterThan(0));
    expect(await stop('SIGINT')).toMatchObject({ code: 1, stderr: expect.stringContaining('Interrupted') });
    await eventually(async () => {
      const before = await stored();
      await setTimeout(1000);
      expect(await stored()).toBe(before);
    });
    expect(await stored()).toBeLessThan(1_000_000);
  });

  it('stops at Ctrl+C when the command has the store to itself', async () => {
    const data = dataFolder();
    // The first file's summary shows that the command has started.
    const first = join(scratchFolder(), 'first.ndjson');
    writeFileSync(first, '{"type":"first"}\n');
    const { stop, output } = startCommand(['import', first, gzipOf('{"type":"a"}\n'), '--data', data]);
    await eventually(() => expect(output.stdout).toContain('1 event'));
    await setTimeout(500);
    expect(await stop('SIGINT')).toMatchObject({ code: 1, stderr: expect.stringContaining('Interrupted;') });
    const { stdout } = await runCommand(['status', '--json', '--data', data]);
    expect(JSON.parse(stdout).events).toBeLessThan(1_000_000);
  });
});
