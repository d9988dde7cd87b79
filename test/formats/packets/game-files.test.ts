import { describe, expect, it } from 'vitest';
import { readPacket } from '../../../src/events/packet.js';
import { decodeActPacketLine } from '../../../src/formats/packets/act-packet-line.js';
import { bundle, cfcapFile, ffxivmonFile, hex, ipc, join, T0, zeros } from '../../packets/build.js';
import { decode } from '../../packets/decode.js';

describe('Chronofoil', () => {
  const frames = [
    { bytes: Buffer.from('no bundle') },
    { bytes: bundle([ipc(5, Buffer.from('a login token'))]), channel: 3, direction: 2 },
    { bytes: bundle([ipc(0x101), ipc(0x102)], { time: T0 + 5 }) },
    { bytes: bundle([ipc(0x65)], { time: 12 }), channel: 2, direction: 2 },
  ];

  it.each([{}, { deflate: true }, { piped: true }, { deflate: true, piped: true }])(
    'reads a ZIP written with %o',
    async (zip) => {
      const { packets, info, error } = await decode(cfcapFile(frames, zip), { pieceBytes: 11 });
      expect(error).toBeUndefined();
      expect(packets).toMatchObject([
        { layout: 'raw', bytes: frames[0].bytes, timestamp: T0 - 60_000 },
        { opcode: 0x101, channel: 'zone', direction: 'receive', timestamp: T0 + 5, unscrambled: true },
        { opcode: 0x102 },
        { opcode: 0x65, channel: 'chat', direction: 'send', timestamp: T0 + 5, untimed: true },
      ]);
      expect(info).toMatchObject({
        frames: 4,
        lobbyBundlesSkipped: 1,
        writer: 'Chronofoil 1.2',
        gameVersion: '2024.04.23',
      });
    },
  );

  it('keeps the lobby when asked', async () => {
    expect((await decode(cfcapFile(frames), { includeLobby: true })).packets[1]).toMatchObject({
      opcode: 5,
      channel: 'lobby',
    });
  });

  it('does not take the packets of a proxy as unscrambled', async () => {
    expect((await decode(cfcapFile(frames, { writer: 'A.Proxy.Chronofoil' }))).packets[1].unscrambled).toBeUndefined();
  });

  it('fails on a changed byte', async () => {
    const file = cfcapFile(frames);
    file[file.indexOf('no bundle')] ^= 1;
    expect((await decode(file)).error.message).toMatch(/checksum/);
  });

  it('refuses a zstd window of a gigabyte', async () => {
    const { error } = await decode(cfcapFile(frames, { compress: () => join(hex('28B52FFD00A0'), zeros(30)) }));
    expect(error.message).toMatch(/window/);
  });
});

describe('FFXIVMon', () => {
  const Data = ipc(0x2ab, zeros(4), { type: 0 }).toString('hex').toUpperCase();
  const file = ffxivmonFile([
    { Direction: 'S', Data, HeaderEpoch: T0 + 250, PacketUnixTime: T0 / 1000, Note: 'après &lt;jump&gt;' },
    { Direction: 'C', Data, Connection: 'Lobby' },
    { Direction: 'C', Data: 'not hex' },
    { Direction: 'C', Data, Connection: 'Game', HeaderEpoch: 0, PacketUnixTime: T0 / 1000 + 1 },
  ]);

  it.each([
    ['as it is', file],
    ['with a byte order mark and CRLF', Buffer.from(`\ufeff${file.toString().replaceAll('\n', '\r\n')}`)],
  ])('reads a file %s, without its lobby and its bad entry', async (_, bytes) => {
    const { packets, problems, error } = await decode(bytes, { pieceBytes: 1 });
    expect(error).toBeUndefined();
    expect(packets).toMatchObject([
      { opcode: 0x2ab, direction: 'receive', timestamp: T0 + 250, note: 'après <jump>' },
      { opcode: 0x2ab, direction: 'send', timestamp: T0 + 1000 },
    ]);
    expect(problems).toMatchObject([{ position: 'frame 3' }]);
  });

  it('refuses an endless entry', async () => {
    expect((await decode(ffxivmonFile([{ Data: 'A'.repeat(3_000_000) }]))).error.code).toBe('limit_exceeded');
  });
});

describe('ACT line 252', () => {
  const header = ['00000022', '10000001', '10000002', '00000000', '01230014', '00000000', '00000000', '00000000'];

  it('writes each word little-endian, and drops the padding of the last', () => {
    const packet = readPacket(decodeActPacketLine([...header, '0000BBAA', ''], T0).data);
    expect(packet).toMatchObject({ opcode: 0x123, direction: 'receive', length: 34, targetId: '10000002' });
    expect(packet.bytes.subarray(packet.payloadOffset)).toEqual(hex('AABB'));
  });

  it('shows a short line as a cut packet', () => {
    expect(readPacket(decodeActPacketLine(header, T0).data)).toMatchObject({ length: 34, bytes: { length: 32 } });
  });

  it.each([[[]], [['00000022']], [[...header, 'XYZ']]])('refuses %j', (words) => {
    expect(() => decodeActPacketLine(words, T0)).toThrow(expect.objectContaining({ code: 'malformed_input' }));
  });
});
