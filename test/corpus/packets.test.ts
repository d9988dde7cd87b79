import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { importCapture, pushed } from '../packets/capture-fixtures.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { openRecorder } from '../support/harness.js';

const EVERYTHING = { count: 1000, maxBytes: 1 << 20 };
const load = (folder, file, opened) => importCapture(readFileSync(corpusPath(folder, file)), opened);
const milliseconds = (seconds) => seconds && Number(seconds.replace('.', '').slice(0, -6));
const timeOf = (iso) => (iso ? Date.parse(iso) : null);

const pcaps = Object.entries(corpusJson('pcap', 'expected.json').files);
const gameFiles = Object.entries(corpusJson('ffxiv-packets', 'expected.json'));
const withKey = (files, key) => files.filter(([, expected]) => [expected].flat()[0][key] !== undefined);

/** Of each sender's first stream. */
async function streams({ ask }) {
  const { groups } = await ask('list', { groupBy: 'flow', ...EVERYTHING });
  const found = {};
  for (const { from, firstPacketId } of groups.sort((a, b) => a.stream - b.stream)) {
    const { length, sha256 } = await ask('read', { packetId: firstPacketId, stream: true });
    found[from] ??= { bytes: length, sha256 };
  }
  return found;
}

describe('real pcap and pcapng files', () => {
  it.each(pcaps)('%s agrees with tshark', async (file, expected) => {
    const isGame = file.startsWith('/');
    const imported = await load(isGame ? 'ffxiv-packets' : 'pcap', file);
    const { capture } = await imported.ask('status');
    expect(capture).toMatchObject({
      frames: expected.packets,
      frameBytes: expected.capturedBytes,
      originalBytes: expected.originalBytes,
    });
    expect(timeOf(capture.firstFrameAt)).toBe(milliseconds(expected.firstTimestamp));
    if (Number.isSafeInteger(milliseconds(expected.lastTimestamp))) {
      expect([timeOf(capture.lastFrameAt), capture.untimedFrames ?? 0]).toEqual([
        milliseconds(expected.lastTimestamp),
        expected.packetsWithoutTimestamp,
      ]);
    }
    if (isGame) return;
    const { packets } = await imported.ask('list', EVERYTHING);
    const count = (test) => packets.filter(test).length;
    expect(expected).toMatchObject({
      packets: packets.length,
      capturedBytes: capture.capturedBytes,
      tcp: count(({ protocol }) => protocol === 'tcp'),
      udp: count(({ protocol }) => protocol === 'udp'),
      ipv4: count(({ from }) => /^\d/.test(from)),
      ipv6: count(({ from }) => /^\[/.test(from)),
    });
    if (expected.firstTcpStreamBySender) expect(await streams(imported)).toMatchObject(expected.firstTcpStreamBySender);
  });

  it('reassembles the shuffled connection to the bytes of the ordered one', async () => {
    const [[file]] = pcaps.filter(([name]) => name.includes('randomized'));
    const shuffled = await load('pcap', file);
    expect(await streams(shuffled)).toEqual(await streams(await load('pcap', file.replace('-randomized', ''))));
    expect((await shuffled.ask('status')).capture.holes).toBeUndefined();
  });

  it('reports the hole in a stream', async () => {
    const { ask } = await load('pcap', pcaps.find(([name]) => name.includes('missing'))[0]);
    const { holes } = await ask('read', { packetId: 1, stream: true });
    expect(holes).toHaveLength(1);
    expect((await ask('status')).capture.holes).toMatchObject(holes);
  });
});

describe('real FFXIV packets', () => {
  it.each(withKey(gameFiles, 'bundles'))('%s has its bundles and segments', async (file, expected) => {
    const { ask } = await load('ffxiv-packets', file);
    const { capture } = await ask('status');
    expect([capture.bundles, capture.packets - capture.opaquePackets, capture.unreadBytes ?? 0]).toEqual([
      expected.bundleCount,
      expected.decodableSegments,
      expected.trailingBytes,
    ]);
    const { groups } = await ask('list', { groupBy: 'opcode' });
    expect(
      Object.fromEntries(groups.filter(({ opcodeHex }) => opcodeHex).map(({ opcodeHex, count }) => [opcodeHex, count])),
    ).toEqual(expected.opcodeCounts);

    let packetId = 1;
    for (const { count, timeMs, firstSegment } of expected.bundles.filter(({ count }) => count > 0)) {
      const packet = await ask('read', { packetId });
      if (timeMs) expect(timeOf(packet.timestamp)).toBe(timeMs);
      expect(packet).toMatchObject(
        firstSegment
          ? { declaredLength: firstSegment.size, opcode: firstSegment.opcode ?? null }
          : { opaque: 'oodle', segments: count },
      );
      if (firstSegment) expect(Number.parseInt(packet.sourceId, 16)).toBe(firstSegment.source);
      packetId += firstSegment ? count : 1;
    }
  });

  it.each(withKey(gameFiles, 'captureId'))(
    '%s has its frames',
    async (file, { captureId, frames, writer, isCensored }) => {
      const { ask } = await load('ffxiv-packets', file);
      expect((await ask('status')).capture).toMatchObject({
        captureId,
        frames,
        packets: frames,
        censored: isCensored,
        writer: expect.stringContaining(writer),
      });
    },
  );

  it.each(withKey(gameFiles, 'textLength'))(
    '%s parses by the shipped layout, unnamed by the table of its date',
    async (file, lines) => {
      const harness = await openRecorder({ packets: { region: 'Global' } });
      copyFileSync(corpusPath('opcodes', 'opcodes-2024-08.json'), join(harness.data, 'opcodes.json'));
      const { ask } = await load('ffxiv-packets', file, harness);
      for (const [index, { time, size, opcode, textLength, key, text }] of lines.entries()) {
        const { packet, fields } = await ask('parse', { packetId: index + 1, schemaName: 'RSVData' });
        expect(packet).toMatchObject({
          opcode,
          declaredLength: size,
          direction: 'receive',
          opcodeMappingStatus: 'unknown',
        });
        expect([timeOf(packet.timestamp), ...fields.map(({ value }) => value)]).toEqual([
          Date.parse(time),
          textLength,
          key,
          text,
        ]);
      }
    },
  );

  it.each(gameFiles.filter(([file]) => file.endsWith('.payload')))(
    '%s parses by the shipped layout',
    async (file, { positionOffset, ...expected }) => {
      const { call, push } = await openRecorder();
      await push([pushed(readFileSync(corpusPath('ffxiv-packets', file), 'hex'))]);
      const { sessionId } = (await call('network_capture_start', { since: '1m' })).capture;
      const schemaName = /-(\w+)\./.exec(file)[1].replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
      const { fields } = await call('network_capture_parse', { sessionId, packetId: 1, schemaName });
      const flat = Object.entries(expected).flatMap(([name, value]) =>
        Array.isArray(value) ? value.map((item, index) => [`${name}[${index}]`, item]) : [[name, value]],
      );
      expect(fields.map(({ name, value }) => [name, value])).toEqual(flat);
    },
  );

  it.each(['opcodes.json', 'opcodes-2020-08.json'])('%s is a valid table', async (file) => {
    const { call } = await openRecorder({ packets: { opcodesFile: corpusPath('opcodes', file) } });
    const [{ region, lists }] = corpusJson('opcodes', file);
    const { total } = await call('network_opcode_lookup', { region, direction: 'receive' });
    expect(total).toBe(new Set(lists.ServerZoneIpcType.map(({ opcode }) => opcode)).size);
  });
});
