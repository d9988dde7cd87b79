import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import {
  bundle,
  CLIENT,
  cfcapFile,
  hex,
  ipc,
  join,
  pcapFile,
  SERVER,
  T0,
  tcp,
  tcpPackets,
  u16,
  udp,
  zeros,
} from './build.js';
import { importCapture, saveTable } from './capture-fixtures.js';

const message = (opcode, payload, afterMs, direction = 1) => ({
  bytes: bundle([ipc(opcode, payload)], { time: T0 + afterMs }),
  direction,
});
const SESSION = [
  message(0x10, hex('01000000'), 0),
  message(0x10, hex('CAFE'), 1000, 2),
  message(0x20, hex('0000 CAFE 00000000'), 5000),
  message(0x10, hex('02000000'), 5100),
  message(0x21, zeros(600), 9000),
];

async function session() {
  const harness = await openRecorder();
  saveTable(harness.data, { Tick: 0x10, Spawn: 0x20, SpawnBoss: 0x21 }, { Jump: 0x10 });
  return importCapture(cfcapFile(SESSION), harness);
}

const ids = ({ packets }) => packets.map(({ packetId }) => packetId);

describe('network_capture_list', () => {
  it("gives DalamudMCP's metadata", async () => {
    const { packets } = await (await session()).ask('list', { afterId: 1, count: 1 });
    expect(packets).toMatchObject([
      {
        packetId: 2,
        timestamp: '2024-05-01T12:00:01.0000000+00:00',
        direction: 'send',
        opcode: 16,
        opcodeHex: '0x0010',
      },
    ]);
    expect(packets[0]).toMatchObject({
      opcodeName: 'Jump',
      opcodeMappingStatus: 'named_unverified_version',
      opcodeRegion: 'CN',
      capturedLength: 34,
    });
  });

  it.each([
    ['list', {}],
    ['list', { groupBy: 'opcode' }],
    ['read', { packetId: 1 }],
  ])('%s %o shows the region of its names, with a note until one is chosen', async (tool, args) => {
    const { ask } = await session();
    const byDefault = await ask(tool, args);
    expect(JSON.stringify(byDefault)).toContain('"opcodeRegion":"CN"');
    expect(JSON.stringify(byDefault)).toMatch(/CN, which is only the default/);
    expect(JSON.stringify(await ask(tool, { ...args, region: 'CN' }))).not.toContain('the default');
  });

  it.each([
    [{ direction: 'receive', opcodes: ['0x10'] }, [1, 4]],
    [{ opcodeName: 'spawn' }, [3]],
    [{ opcodeName: 'spaw' }, [3, 5]],
    [{ since: T0 + 1000, before: T0 + 5000 }, [2, 3]],
    [{ minLength: 36, maxLength: 40 }, [1, 3, 4]],
    [{ pattern: 'CA FE ?? 00' }, [3]],
  ])('filters by %o', async (filter, expected) => {
    expect(await (await session()).ask('list', filter).then(ids)).toEqual(expected);
  });

  it('finds the packets near another event', async () => {
    const { ask, push } = await session();
    const { lastId } = await push([{ type: 'chat', timestamp: T0 + 5050 }]);
    expect((await ask('list', { nearEventId: lastId, withinMs: 100 })).packets).toMatchObject([
      { deltaMs: -50 },
      { deltaMs: 50 },
    ]);
  });

  it('skips nothing when the size of the result cuts its pages', async () => {
    const frames = Array.from({ length: 60 }, (_, index) => udp(CLIENT, `203.0.113.7:${index % 3}`, zeros(1)));
    const { ask } = await importCapture(pcapFile(frames));
    const seen = [];
    for (let page = { lastId: 0, hasMore: true }; page.hasMore; ) {
      page = await ask('list', { port: 2, afterId: page.lastId, maxBytes: 1500 });
      expect(JSON.stringify(page).length).toBeLessThanOrEqual(1500);
      seen.push(...ids(page));
    }
    expect(seen).toEqual(Array.from({ length: 20 }, (_, index) => index * 3 + 3));
  });

  it('counts per opcode and direction', async () => {
    const { matched, groups } = await (await session()).ask('list', { groupBy: 'opcode' });
    expect([matched, groups.length]).toEqual([5, 4]);
    expect(groups[0]).toMatchObject({
      opcodeName: 'Tick',
      direction: 'receive',
      count: 2,
      bytes: 72,
      firstPacketId: 1,
    });
  });
});

describe('network_capture_read', () => {
  it('pages through a packet', async () => {
    const { ask } = await session();
    expect(await ask('read', { packetId: 5 })).toMatchObject({ count: 256, nextOffset: 256, rows: { length: 16 } });
    expect(await ask('read', { packetId: 2, offset: 32 })).toMatchObject({
      nextOffset: null,
      rows: [{ offset: 32, hex: 'CAFE', ascii: '..' }],
    });
    expect(await ask('read', { packetId: 2, offset: 34 })).toMatchObject({ count: 0, hex: '' });
    await expect(ask('read', { packetId: 2, offset: 35 })).rejects.toMatchObject({ code: 'invalid_argument' });
    await expect(ask('read', { packetId: 6 })).rejects.toMatchObject({ code: 'not_found' });
  });

  const text = Buffer.from('the quick brown fox jumps over');
  const [a, b, c] = tcpPackets(text, 10, { sequence: 2 ** 32 - 15 });

  it('reassembles a TCP stream from shuffled and overlapping frames', async () => {
    const { ask } = await importCapture(
      pcapFile([c, a, tcp(CLIENT, SERVER, 1, zeros(9)), tcp(SERVER, CLIENT, 2 ** 32 - 10, text.subarray(5, 18)), b, a]),
    );
    const sha256 = createHash('sha256').update(text).digest('hex');
    expect(await ask('read', { packetId: 1, stream: true })).toMatchObject({
      length: 30,
      holes: [],
      sha256,
      rows: [{ ascii: 'the quick brown ' }, {}],
    });
  });

  it('never fills a hole in a stream', async () => {
    const { ask } = await importCapture(pcapFile([a, c]));
    expect(await ask('read', { packetId: 1, stream: true })).toMatchObject({
      count: 10,
      nextOffset: 20,
      holes: [{ offset: 10, bytes: 10 }],
    });
    expect(await ask('read', { packetId: 1, stream: true, offset: 12 })).toMatchObject({
      offset: 20,
      rows: [{ ascii: 'jumps over' }],
    });
  });
});

describe('network_capture_decode', () => {
  const fields = [{ name: 'tick', type: 'u32', offset: 0 }];

  it('reads one packet from a base offset', async () => {
    expect((await (await session()).ask('decode', { packetId: 4, baseOffset: 32, fields })).fields).toEqual([
      {
        name: 'tick',
        type: 'u32',
        offset: 32,
        count: 1,
        endian: 'little',
        interpretation: 'caller_supplied',
        available: true,
        value: 2,
      },
    ]);
  });

  it('makes a table, with null for bytes that a packet lacks', async () => {
    const { columns, rows } = await (await session()).ask('decode', { opcodes: [0x10], fromPayload: true, fields });
    expect([columns, ...rows.map(({ values }) => values)]).toEqual([['tick'], [1], [null], [2]]);
  });

  it.each([
    ['a proxy, after patch 7.2', 'Proxy', Date.UTC(2025, 5), 1, true],
    ['a proxy, before it', 'Proxy', T0, 1, undefined],
    ['a proxy, sent by the client', 'Proxy', Date.UTC(2025, 5), 2, undefined],
    ['the plugin', 'Chronofoil', Date.UTC(2025, 5), 1, undefined],
  ])('knows whether a field may be scrambled when it comes from %s', async (_, writer, time, direction, flag) => {
    const { ask } = await importCapture(cfcapFile([{ bytes: bundle([ipc(1)], { time }), direction }], { writer }));
    expect((await ask('decode', { packetId: 1, fromPayload: true, fields })).fields[0].mayBeScrambled).toBe(flag);
  });
});

describe('network_capture_compare', () => {
  it('compares packets and counts across captures', async () => {
    const left = await session();
    const { sessionId: rightSessionId } = await importCapture(
      cfcapFile([message(0x10, hex('0100FF0007'), 0), message(0x99, zeros(1), 0)]),
      left,
    );
    expect(await left.ask('compare', { leftPacketId: 1, rightPacketId: 1, rightSessionId, offset: 32 })).toMatchObject({
      sameOpcodeAndDirection: true,
      nextOffset: null,
      differences: [
        { offset: 34, left: 0, right: 255 },
        { offset: 36, left: null, right: 7 },
      ],
    });
    const { groups } = await left.ask('compare', { rightSessionId, direction: 'receive', opcodes: [0x10, 0x99] });
    expect(groups).toMatchObject([
      { opcode: 0x99, left: 0, right: 1 },
      { opcode: 0x10, left: 2, right: 1 },
    ]);
  });

  it('profiles the payloads of an opcode', async () => {
    const frames = Array.from({ length: 30 }, (_, index) =>
      index % 3 ? message(1, zeros(9), 0) : message(2, join(hex('BEEF'), u16(index)), 0),
    );
    expect(await (await importCapture(cfcapFile(frames))).ask('compare', { opcodes: [2] })).toMatchObject({
      packets: 10,
      spans: [
        { offset: 0, kind: 'constant', hex: 'BEEF' },
        { offset: 2, kind: 'counter', type: 'u16', step: 3 },
      ],
    });
  });
});
