// Imports a generated capture, lists it with tshark, and reads packets by id.
// CAPTURE_MB sets its size, and CAPTURE_TRAFFIC its content: mixed, small or ffxiv.
import { spawnSync } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, it } from 'vitest';
import { bundle, ethernet, ipc, join, pcapFile, pcapRecord, SERVER, T0, tcp, udp, zeros } from '../packets/build.js';
import { spawnRecorder } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';

const MEGABYTES = Number(process.env.CAPTURE_MB ?? 500);
const TRAFFIC = process.env.CAPTURE_TRAFFIC ?? 'mixed';
const FLOWS = 16;
const READS = 300;
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

const state = (size) => join(randomBytes(size / 4), zeros((size * 3) / 4));

/** The payload of the nth frame. Random bytes are the store's worst case. */
const PAYLOADS = {
  mixed: (index) => randomBytes(index % 3 === 0 ? 1400 : randomInt(20, 600)),
  small: () => state(64),
  ffxiv: (index) =>
    bundle(
      [1, 2, 3].map((step) => ipc((index * step) % 200, state(32 * step))),
      { time: T0 + index },
    ),
};

/** Without these, tshark keeps every segment on a list, and is far slower than on real traffic. */
function acknowledgement(client, sequence) {
  const packet = tcp(client, SERVER, 0, zeros(0));
  packet.writeUInt32BE(sequence, 28);
  return packet;
}

function generate(path) {
  writeFileSync(path, pcapFile([], { linkType: 1 }));
  const sequences = Array(FLOWS).fill(0);
  for (let index = 0, written = 0; written < MEGABYTES * 1e6; ) {
    const records = Array.from({ length: 1000 }, () => {
      const flow = ++index % FLOWS;
      const client = `192.168.0.9:${40_000 + flow}`;
      const payload = PAYLOADS[TRAFFIC](index);
      const packets = flow % 2 ? [udp(SERVER, client, payload)] : [tcp(SERVER, client, sequences[flow], payload)];
      sequences[flow] += payload.length;
      if (flow % 2 === 0 && index % (4 * FLOWS) < FLOWS) packets.push(acknowledgement(client, sequences[flow]));
      return join(...packets.map((packet) => pcapRecord(ethernet(packet), T0 + index)));
    });
    const bytes = Buffer.concat(records);
    appendFileSync(path, bytes);
    written += bytes.length;
  }
}

function timed(command, args, stdout, timeout) {
  const start = performance.now();
  const options = { encoding: 'utf8', stdio: ['ignore', stdout, 'pipe'], timeout, killSignal: 'SIGKILL' };
  const result = spawnSync(command, args, options);
  const stopped = result.error?.code === 'ETIMEDOUT';
  if (!stopped) expect(result.status, result.error?.message ?? result.stderr).toBe(0);
  return { ...result, stopped, seconds: (performance.now() - start) / 1000 };
}

async function readTimesMs(data, sessionId, packets) {
  const { call } = await spawnRecorder(data);
  const times = [];
  for (let read = 0; read < READS; read++) {
    const packetId = randomInt(packets) + 1;
    const start = performance.now();
    const packet = await call('network_capture_read', { sessionId, packetId });
    times.push(performance.now() - start);
    expect(packet.packetId).toBe(packetId);
  }
  return times.sort((a, b) => a - b);
}

it('imports a large capture', { timeout: 3_600_000 }, async () => {
  const [data, file] = [scratchFolder(), joinPath(scratchFolder(), 'large.pcap')];
  generate(file);
  const imported = timed(
    process.execPath,
    ['--import', PRINT_PEAK, 'dist/cli/main.js', 'import', file, '--json', '--data', data],
    'pipe',
  );
  const { events, captures } = JSON.parse(imported.stdout);
  // tshark slows down as a capture grows, so it is stopped once it has clearly lost.
  const listed = timed('tshark', ['-r', file], 'ignore', Math.ceil(1250 * imported.seconds));
  const times = await readTimesMs(data, captures[0], events);
  const peaksKiB = [...imported.stderr.matchAll(/peak (\d+)/g)].map(([, kiB]) => Number(kiB));
  console.table({
    [`${MEGABYTES} MB, ${TRAFFIC}`]: {
      packets: events,
      'import s': imported.seconds.toFixed(1),
      'tshark -r s': `${listed.stopped ? 'over ' : ''}${listed.seconds.toFixed(1)}`,
      'peak MB': Math.round((Math.max(...peaksKiB) * 1024) / 1e6),
      'read p50 ms': times[READS / 2].toFixed(1),
      'read p99 ms': times[READS * 0.99].toFixed(1),
      'read max ms': times.at(-1).toFixed(1),
    },
  });
});
