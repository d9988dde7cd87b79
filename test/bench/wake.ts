// The time from a push to a waiting reader, at rest and under load, and what a slow trickle of events writes to the disk.
import { spawn } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { runCommand } from '../support/command.js';
import { connectMcp, scratchFolder } from '../support/harness.js';
import {
  afterlogOverHttp,
  filled,
  httpPoster,
  isInstalled,
  mcpCaller,
  redis,
  relay,
  VERSIONS,
} from './support/contenders.js';
import { EVENTS, median, RUNS, report, round, writtenBytes } from './support/measure.js';
import { blockingRead, waitLoop, wakeLatency } from './support/wake.js';
import { inBatches, raidLines } from './support/workload.js';

const SECONDS = 10;
const WRITER = `const fs = require('node:fs'), [file, bytes] = [fs.openSync(process.argv[1], 'w'), Buffer.alloc(1 << 24, 1)];
for (let n = 0; ; n++) { fs.writeSync(file, bytes, 0, bytes.length, (n % 64) << 24); if (n % 16 === 15) fs.fsyncSync(file); }`;

// The MCP SDK's client gives one abort signal to all its requests, and Node would warn of each listener past 1,500.
setMaxListeners(0);
process.removeAllListeners('warning');

const lines = [...raidLines(EVENTS)];
const through = (server, call) => async () => wakeLatency(SECONDS, (line) => server.send([line]), await waitLoop(call));

/** A verdict on each probe, in the place of a wait for it. */
async function expectLoop(call) {
  let { lastId: afterId } = await call('events_wait', { timeoutMs: 0 });
  return async () => {
    const { steps } = await call('events_expect', { steps: [{ types: ['probe'] }], afterId });
    afterId = steps[0].id;
    return [steps[0].data.n];
  };
}

/** Runs the measurements in turn, several times over. */
async function compare(title, measurements) {
  const runs = new Map(Object.keys(measurements).map((name) => [name, []]));
  for (let run = 0; run < RUNS; run++) {
    for (const [name, measure] of Object.entries(measurements)) runs.get(name).push(await measure());
  }
  const rows = [...runs].map(([name, results]) => ({
    name,
    p50: median(results.map(({ p50 }) => p50)),
    p99: median(results.map(({ p99 }) => p99)),
    'p99 of each run': results.map(({ p99 }) => p99).join(' '),
  }));
  report(`${title}: from push to wake, in ms, at 200 events/s`, rows);
}

async function during(tasks, measure) {
  let isBusy = true;
  const load = tasks.map(async (task) => {
    while (isBusy) await task();
  });
  const result = await measure();
  isBusy = false;
  await Promise.all(load);
  return result;
}

const started = async (main) => afterlogOverHttp((await filled(inBatches(lines), main)).data, main);

it('wake at rest', async () => {
  const [recorder, released] = [await started(), await started(VERSIONS.d8bf8f6())];
  const [bare, peer] = [await relay(), isInstalled('redis-server') && (await redis())];
  const post = httpPoster(bare.url);
  await compare('At rest', {
    'events_wait over MCP': through(recorder, mcpCaller(recorder)),
    'the same on d8bf8f6': through(released, mcpCaller(released)),
    "events_wait, the MCP SDK's client": through(recorder, (await connectMcp(recorder.url)).call),
    'events_expect over MCP': async () =>
      wakeLatency(SECONDS, (line) => recorder.send([line]), await expectLoop(mcpCaller(recorder))),
    'a Node server that only relays': through(bare, (tool, args) => post(`/${tool}`, JSON.stringify(args))),
    ...(peer && {
      'Redis XREAD BLOCK': async () => {
        await peer.client.del('events');
        return wakeLatency(SECONDS, (line) => peer.client.xadd('events', '*', 'json', line), blockingRead(peer.reader));
      },
    }),
  });
});

it.each(Object.entries(VERSIONS))('wake under load, %s', async (version, main) => {
  const recorder = await started(main());
  const measure = through(recorder, mcpCaller(recorder));
  const file = join(scratchFolder(), 'import.ndjson');
  // Flushed now, or the system would write it out in the middle of a run.
  writeFileSync(file, lines.join('\n'), { flush: true });
  // Text that nearly every event has.
  const scan = () => recorder.tool('events_stats', { contains: 'e' });
  const importing = async () =>
    expect((await runCommand(['import', '--again', file, '--data', recorder.data], { main: main() })).code).toBe(0);
  await compare(version, {
    'at rest': measure,
    'while another program writes hard': () => {
      const writer = spawn(process.execPath, ['-e', WRITER, join(scratchFolder(), 'noise')]);
      onTestFinished(() => writer.kill());
      return measure().finally(() => writer.kill());
    },
    'during a full scan and an import': () => during([scan, importing], measure),
  });
});

it('bytes written for a trickle', async () => {
  const [warmUp, trickle] = [lines.slice(0, 2000), lines.slice(2000, 2300)];
  const rows = await Promise.all(
    Object.entries(VERSIONS).map(async ([version, main]) => {
      const { send, child } = await afterlogOverHttp(undefined, main());
      await send(warmUp);
      await setTimeout(7000);
      const before = writtenBytes(child.pid);
      for (const line of trickle) await Promise.all([send([line]), setTimeout(200)]);
      return { version, 'KB an event': round((writtenBytes(child.pid) - before) / trickle.length / 1000) };
    }),
  );
  report('Written to the disk at five events a second, in a fight', rows);
});
