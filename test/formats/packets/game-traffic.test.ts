import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  bundle,
  CLIENT,
  FLAGS,
  hex,
  ipc,
  join,
  pcapFile,
  SERVER,
  segment,
  T0,
  tcp,
  tcpPackets,
  udp,
  zeros,
} from '../../packets/build.js';
import { decode, formatOf } from '../../packets/decode.js';

const OPCODES = [1, 2, 3, 4, 5, 6, 7, 8];
const bundles = OPCODES.map((opcode) => bundle([ipc(opcode, zeros(28))], { time: T0 + opcode }));
const stream = join(...bundles);
const gameOpcodes = async (frames, options) => (await decode(pcapFile(frames, options))).opcodes.filter(Boolean);

describe('bundles', () => {
  it('gives a packet for each segment, plain or zlib', async () => {
    const keepAlive = bundle([segment(8, zeros(8))], { magic: false, time: 0, compression: 1 });
    const { packets, info } = await decode(
      join(bundle([ipc(0x14c, hex('AABBCC')), ipc(7)], { compression: 1 }), keepAlive, bundle([])),
    );
    expect(packets).toMatchObject([
      { opcode: 0x14c, payloadOffset: 32, length: 35, sourceId: '10203040', targetId: '10A0B0C0', timestamp: T0 },
      { opcode: 7 },
      { opcode: undefined, payloadOffset: 16, timestamp: T0, untimed: true },
    ]);
    expect(info).toMatchObject({ format: 'ffxiv-bundles', frames: 3, bundles: 3 });
  });

  it('keeps an Oodle bundle as opaque, and says which formats work', async () => {
    const oodle = bundle([], { compression: 2, count: 3, body: Buffer.from('nothing that can be read') });
    const { packets, info } = await decode(oodle);
    expect(packets).toMatchObject([{ opaque: 'oodle', segments: 3, bytes: oodle, opcode: undefined, timestamp: T0 }]);
    expect(info.notes.join()).toMatch(/Oodle.*cfcap/);
  });

  it('reads a plain body under a header that says Oodle', async () => {
    expect((await decode(bundle([ipc(9)], { compression: 2 }))).opcodes).toEqual([9]);
  });

  it('does not inflate a bomb', async () => {
    const { packets } = await decode(bundle([], { compression: 1, body: deflateSync(zeros(50_000_000)) }));
    expect(packets).toMatchObject([{ opaque: 'damaged' }]);
  });

  it('finds the next bundle after bytes that are none', async () => {
    const { opcodes, info } = await decode(join('noise', bundles[0], zeros(90), bundles[1]), { pieceBytes: 7 });
    expect([opcodes, info.unreadBytes]).toEqual([[1, 2], 95]);
  });

  it('does not take a file of zeros for bundles', () => {
    expect(formatOf(zeros(500))).toBeUndefined();
  });
});

describe('over TCP', () => {
  it.each([7, 41, 100, 1460])(
    'reads bundles across payloads of %i bytes and a wrapping sequence number',
    async (size) => {
      expect(await gameOpcodes(tcpPackets(stream, size, { sequence: 2 ** 32 - 150 }))).toEqual(OPCODES);
    },
  );

  it('keeps the order of the stream when packets are shuffled and repeated after the handshake', async () => {
    const packets = tcpPackets(stream, 70);
    const repeated = [...packets, ...tcpPackets(stream, 130)];
    const handshake = tcp(SERVER, CLIENT, 999, zeros(0), FLAGS.synAck);
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(repeated, { minLength: repeated.length }), async (shuffled) => {
        expect(await gameOpcodes([handshake, ...shuffled])).toEqual(OPCODES);
      }),
      { seed: 4 },
    );
  });

  it('loses no bundle in any order, with no handshake and long delays', async () => {
    const packets = tcpPackets(stream, 70);
    await fc.assert(
      fc.asyncProperty(
        fc.shuffledSubarray(packets, { minLength: packets.length }),
        fc.constantFrom(1, 4000),
        async (shuffled, stepMs) => {
          expect((await gameOpcodes(shuffled, { stepMs })).sort()).toEqual(OPCODES);
        },
      ),
      { seed: 4 },
    );
  });

  it('goes on after a hole, and reports it', async () => {
    const { opcodes, info } = await decode(pcapFile(tcpPackets(stream, 70).toSpliced(2, 1)));
    expect(opcodes).toEqual([1, 4, 5, 6, 7, 8]);
    expect(info).toMatchObject({ holes: [{ offset: 140, bytes: 70 }], unreadBytes: 130 });
  });

  it.each([
    ['the server port', SERVER, '198.51.100.1:40100', 'receive'],
    ['the private address, when both ports could be the server', '10.0.0.2:55300', SERVER, 'send'],
    ['nothing', '10.0.0.2:1000', '10.0.0.3:2000', undefined],
  ])('tells the direction by %s', async (_, from, to, direction) => {
    const { packets } = await decode(pcapFile(tcpPackets(bundles[0], 1460, { from, to })));
    expect(packets).toMatchObject([{ direction, from, to }]);
  });

  it('leaves out both directions of a lobby connection unless asked', async () => {
    const file = pcapFile([
      tcp(CLIENT, SERVER, 1, bundle([segment(9, zeros(64))], { magic: false })),
      tcp(SERVER, CLIENT, 1, bundle([ipc(0x7777, zeros(8), { marker: 0x1234 })])),
    ]);
    expect(await decode(file)).toMatchObject({ packets: [], info: { frames: 2, lobbyBundlesSkipped: 2 } });
    const { packets } = await decode(file, { includeLobby: true });
    expect(packets).toMatchObject([{ channel: 'lobby' }, { channel: 'lobby', opaque: 'encrypted', opcode: undefined }]);
  });
});

describe('over UDP', () => {
  it('reads the forwarder, whose count is 0, and the zero prefix of its analyser', async () => {
    const { packets } = await decode(
      pcapFile([
        udp('127.0.0.12:41000', '127.0.0.11:55022', bundle([ipc(1)], { count: 0 })),
        udp('127.0.0.11:65300', '127.0.0.12:65301', bundle([ipc(2)], { magic: false })),
      ]),
    );
    expect(packets).toMatchObject([
      { opcode: 1, direction: 'receive' },
      { opcode: 2, direction: 'send' },
    ]);
  });
});
