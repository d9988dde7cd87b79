// A cluster beside one machine, all on loopback. BENCH_EVENTS, BENCH_RUNS and WAKE_SECONDS set the size.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startNats } from '../cluster/nats.js';
import { scratchFolder } from '../support/harness.js';
import { afterlogOverHttp, httpPoster } from './support/contenders.js';
import { median, report, round, throughput } from './support/measure.js';
import { waitLoop, wakeLatency } from './support/wake.js';
import { inBatches, raidLines } from './support/workload.js';

const EVENTS = Number(process.env.BENCH_EVENTS ?? 200_000);
const RUNS = Number(process.env.BENCH_RUNS ?? 3);
const WAKE_SECONDS = Number(process.env.WAKE_SECONDS ?? 5);

const SHAPES = {
  'one machine': { servers: 0, recorders: 1 },
  '1 NATS server, 1 recorder': { servers: 1, recorders: 1 },
  '3 NATS servers, 2 recorders': { servers: 3, recorders: 2 },
};

const batches = [...inBatches(raidLines(EVENTS))];

function startRecorder(settings) {
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify(settings));
  return afterlogOverHttp(data);
}

/** Events are pushed to the first recorder, and waited for on the last. */
async function measure({ servers, recorders }) {
  const nats = servers > 0 ? await startNats(servers) : undefined;
  const settings = { nats: nats?.newStream() };
  const nodes = [];
  while (nodes.length < recorders) nodes.push(await startRecorder(settings));
  const [writer, reader] = [nodes[0], nodes.at(-1)];

  const rates = [];
  for (let run = 0; run < RUNS; run++) rates.push(await throughput(batches, writer.send));
  const stream = await nats?.manager.streams.info(settings.nats.stream);
  const post = httpPoster(reader.url);
  const receive = await waitLoop((tool, args) => post(`/v1/tools/${tool}`, JSON.stringify(args)));
  const { p50, p99 } = await wakeLatency(WAKE_SECONDS, (line) => writer.send([line]), receive);
  expect((await reader.call('recorder_status')).events).toBeGreaterThan(0.5 * RUNS * EVENTS);

  await Promise.all(nodes.map((node) => node.stop()));
  await Promise.all(nats?.servers.map((server) => server.kill()) ?? []);
  return {
    'k events/s': round(median(rates)),
    runs: rates.map(round).join(' '),
    'wake p50 ms': p50,
    'wake p99 ms': p99,
    'stream bytes an event': stream ? round(stream.state.bytes / (RUNS * EVENTS)) : '',
  };
}

it('a cluster beside one machine', async () => {
  const rows = {};
  for (const [name, shape] of Object.entries(SHAPES)) rows[name] = await measure(shape);
  report(`${RUNS} runs of ${EVENTS} events over HTTP; then from push to wake at 200 events/s`, rows);
});
