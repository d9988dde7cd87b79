// Counts the opcodes of a generated MQTT stream, beside tshark. STREAM_MB sets its size.
import { spawnSync } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, it } from 'vitest';
import { be16, CLIENT, ethernet, join, pcapFile, pcapRecord, T0, tcp, u8 } from '../packets/build.js';
import { seeded, varint } from '../packets/protocols.js';
import { spawnRecorder } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';
import { isInstalled, timedImport } from './support/contenders.js';
import { processUse, report, round } from './support/measure.js';

const MEGABYTES = Number(process.env.STREAM_MB ?? 100);
const BROKER = '203.0.113.7:1883';
const [PUBLISH, ACKNOWLEDGE] = [0x32, 0x40];

/** Where frames of about 1,400 bytes end: anywhere but in a message's first bytes, where tshark would lose its place. */
function frameEnds(messages) {
  const ends = [];
  let at = 0;
  for (const { length } of messages) {
    const wanted = (ends.at(-1) ?? 0) + 1400;
    if (at + length > wanted) ends.push(Math.max(wanted, at + 4));
    at += length;
  }
  return ends.at(-1) === at ? ends : [...ends, at];
}

/** Writes the stream, and returns how many messages it has. */
function generate(path) {
  const random = seeded(1);
  const noise = random.bytes(4096);
  const message = (n) => {
    const start = random.int(0, 3000);
    const body =
      n % 4
        ? join(be16(8), 'game/pos', be16(1 + (n % 60_000)), noise.subarray(start, start + random.int(10, 250)))
        : be16(1);
    return join(u8(n % 4 ? PUBLISH : ACKNOWLEDGE), varint(body.length), body);
  };
  writeFileSync(path, pcapFile([], { linkType: 1 }));
  let count = 0;
  for (let sequence = 0; sequence < MEGABYTES * 1e6; count += 10_000) {
    const messages = Array.from({ length: 10_000 }, (_, n) => message(n + 1));
    const [bytes, ends] = [Buffer.concat(messages), frameEnds(messages)];
    const records = [];
    for (const [index, end] of ends.entries()) {
      const at = ends[index - 1] ?? 0;
      const packet = tcp(BROKER, CLIENT, sequence + at, bytes.subarray(at, end));
      records.push(pcapRecord(ethernet(packet), T0 + Math.floor((sequence + at) / 1000)));
    }
    appendFileSync(path, Buffer.concat(records));
    sequence += bytes.length;
  }
  return count;
}

it('counts the opcodes of a long stream', async () => {
  const [file, data] = [joinPath(scratchFolder(), 'mqtt.pcap'), scratchFolder()];
  const count = generate(file);
  const { report: imported, seconds, peakMb } = timedImport(file, data);
  const rows = { import: { ms: 1000 * seconds, peakMb } };
  const { call, child } = await spawnRecorder(data);
  const [sessionId] = imported.captures;
  async function measure(name, tool, args) {
    const start = performance.now();
    const result = await call(`network_capture_${tool}`, { sessionId, ...args });
    rows[name] = { ms: round(performance.now() - start), peakMb: processUse(child.pid).peakMb };
    return result;
  }
  await call('network_protocol_save', {
    name: 'mqtt',
    lengthOffset: 1,
    lengthType: 'varint',
    opcodeOffset: 0,
    opcodeType: 'u8',
  });
  const framing = 'mqtt';
  const { groups } = await measure('count opcodes', 'list', { framing, groupBy: 'opcode' });
  expect(groups.map((group) => group.count)).toEqual([0.75 * count, 0.25 * count]);
  const { lastId } = await measure('a page near the end', 'list', { framing, afterId: count - 1000 });
  await measure('the next page', 'list', { framing, afterId: lastId });
  expect((await measure('discover', 'discover', { port: 1883 })).framings[0].messages).toBe(count);

  if (isInstalled('tshark')) {
    const start = performance.now();
    const args = ['-n', '-r', file, '-T', 'fields', '-e', 'mqtt.msgtype'];
    const { stdout } = spawnSync('tshark', args, { encoding: 'utf8', maxBuffer: 1 << 28 });
    rows.tshark = { ms: round(performance.now() - start) };
    expect(stdout.match(/\d+/g).length).toBe(count);
  }
  report(`${MEGABYTES} MB, ${count} messages`, rows);
});
