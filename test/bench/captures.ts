// Imports a generated capture, and reads packets by id.
// CAPTURE_MB sets its size, and CAPTURE_TRAFFIC its content: mixed, small or ffxiv.
import { randomBytes, randomInt } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, it } from 'vitest';
import { bundle, ethernet, ipc, join, pcapFile, pcapRecord, SERVER, T0, tcp, udp, zeros } from '../packets/build.js';
import { spawnRecorder } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';
import { timedImport, VERSIONS } from './support/contenders.js';

const MEGABYTES = Number(process.env.CAPTURE_MB ?? 500);
const TRAFFIC = process.env.CAPTURE_TRAFFIC ?? 'mixed';
const FLOWS = 16;
const READS = 300;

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

async function readTimesMs(data, sessionId, packets, main) {
  const { call } = await spawnRecorder(data, [], { main });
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

it('imports a large capture', async () => {
  const file = joinPath(scratchFolder(), 'large.pcap');
  generate(file);
  const rows = {};
  for (const [version, main] of Object.entries(VERSIONS)) {
    const data = scratchFolder();
    const { report, seconds, peakMb } = timedImport(file, data, main());
    const times = await readTimesMs(data, report.captures[0], report.events, main());
    const [p50, p99] = [times[READS / 2].toFixed(1), times[READS * 0.99].toFixed(1)];
    rows[version] = { packets: report.events, seconds, peakMb, 'read p50 ms': p50, 'read p99 ms': p99 };
  }
  console.log(`${MEGABYTES} MB, ${TRAFFIC}:`);
  console.table(rows);
});
