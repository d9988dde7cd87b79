import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../../src/common/limits.js';
import { payloadOf } from '../../../src/packets/bytes.js';
import {
  be16,
  CLIENT,
  ethernet,
  FLAGS,
  hex,
  ipv4,
  join,
  pcapFile,
  pcapngBlocks,
  SERVER,
  T0,
  tcp,
  u32,
  udp,
  udpHeader,
  zeros,
} from '../../packets/build.js';
import { decode, formatOf } from '../../packets/decode.js';
import { linkFrames } from '../../packets/link-frames.js';

const hello = udp(CLIENT, SERVER, Buffer.from('hello'));

describe('pcap', () => {
  it.each([
    [{ big: false, nanos: false }, 7000],
    [{ big: true, nanos: false }, 7000],
    [{ big: false, nanos: true }, 7],
    [{ big: true, nanos: true }, 7],
  ])('reads times and bytes with %o', async (options, nanos) => {
    const { packets, info } = await decode(pcapFile([hello, hello], options));
    expect(packets[1]).toMatchObject({ timestamp: T0 + 10, nanos, bytes: hello, frame: 2 });
    expect(info).toMatchObject({ format: 'pcap', frames: 2, frameBytes: 66, firstFrameAt: T0, lastFrameAt: T0 + 10 });
  });

  it.each(linkFrames(hello))('finds the ends and the payload under %s', async (_, linkType, frame) => {
    const [packet] = (await decode(pcapFile([frame], { linkType }))).packets;
    expect(packet).toMatchObject({ protocol: 'udp', from: CLIENT, to: SERVER, linkType });
    expect(payloadOf(packet).toString()).toBe('hello');
  });

  it('passes over IPv6 extension headers and writes addresses short', async () => {
    const body = join([17, 0], zeros(6), udpHeader(':5', ':6', Buffer.from('hello')));
    const addresses = join(hex('20010DB8'), zeros(11), [7], zeros(15), [1]);
    const [packet] = (await decode(pcapFile([join(hex('60000000'), be16(body.length), [0, 64], addresses, body)])))
      .packets;
    expect(packet).toMatchObject({ from: '[2001:db8::7]:5', to: '[::1]:6', payloadOffset: 56 });
  });

  it('reads no ports out of a later fragment', async () => {
    const { packets, info } = await decode(pcapFile([ipv4(17, CLIENT, SERVER, Buffer.from('the rest of it'), 185)]));
    expect(packets[0]).toMatchObject({ from: '192.168.0.9', payloadOffset: 20 });
    expect(info.notes.join()).toMatch(/Fragments/);
  });

  it('keeps a frame of an unknown link whole', async () => {
    const { packets, info } = await decode(pcapFile([hello], { linkType: 253 }));
    expect(packets[0]).toMatchObject({ bytes: hello, payloadOffset: 0, from: undefined });
    expect(info.notes).toEqual(['Frames of link type 253 are kept whole, without addresses.']);
  });

  it.each(linkFrames(hello))('keeps a frame of %s that is cut at any byte', async (_, linkType, frame) => {
    const cuts = Array.from(frame, (_, length) => frame.subarray(0, length + 1));
    const { packets, error } = await decode(pcapFile(cuts, { linkType }));
    expect([error, packets.map(({ bytes }) => bytes)]).toEqual([undefined, cuts]);
  });

  it('cuts a frame that would not fit an event, visibly', async () => {
    const { events, packets, info } = await decode(pcapFile([zeros(262144)], { linkType: 1 }));
    expect(JSON.stringify(events[0]).length).toBeLessThan(LIMITS.eventBytes);
    expect([packets[0].length, packets[0].bytes.length]).toEqual([262144, 192512]);
    expect(info.notes.join()).toMatch(/were cut/);
  });

  it('keeps what came before a record of an absurd size, and fails', async () => {
    const { packets, error, info } = await decode(join(pcapFile([hello]), zeros(8), u32(2 ** 31), zeros(40)));
    expect(packets).toHaveLength(1);
    expect(error.code).toBe('malformed_input');
    expect(info.cut).toMatch(/byte 73 claims 2147483648 bytes/);
  });

  it('hands over a packet before the next one has come', async () => {
    const file = pcapFile([hello]);
    async function* live() {
      yield file;
      await new Promise(() => {});
    }
    const { value } = await formatOf(file).decode(live(), { now: 0 })[Symbol.asyncIterator]().next();
    expect(value.events).toHaveLength(1);
  });

  it('reports a hole in a TCP stream, but no gap that is filled late', async () => {
    const at = (sequence) => tcp(SERVER, CLIENT, sequence, Buffer.from('0123456789'));
    const { info } = await decode(pcapFile([at(110), at(130), at(100), at(120), at(155)]));
    expect(info.holes).toEqual([{ from: SERVER, to: CLIENT, stream: 0, offset: 40, bytes: 15 }]);
  });

  it('tells apart two connections between the same ports', async () => {
    const connection = (start) => [
      tcp(CLIENT, SERVER, start, zeros(0), FLAGS.syn),
      tcp(CLIENT, SERVER, start + 1, zeros(5)),
    ];
    const { packets, info } = await decode(pcapFile([...connection(500), ...connection(90000)]));
    expect(packets.map(({ stream, direction }) => `${stream} ${direction}`)).toEqual([
      '0 send',
      '0 send',
      '1 send',
      '1 send',
    ]);
    expect(info.holes).toBeUndefined();
  });
});

describe('pcapng', () => {
  const little = pcapngBlocks();
  const big = pcapngBlocks(true);

  it('gives each section its byte order, and each interface its link and clock', async () => {
    const { packets } = await decode(
      join(
        little.section(),
        little.device(101, { unit: 3 }),
        little.device(1, { unit: 0x80 + 10, offset: T0 / 1000 }),
        little.packet(1, 1536, ethernet(hello)),
        little.block(0xbad, zeros(9)),
        little.packet(0, T0 + 5, hello),
        big.section(),
        big.device(101, { unit: 9 }),
        big.packet(0, BigInt(T0) * 1_000_000n + 2_999_999n, hello),
      ),
    );
    expect(packets.map(({ timestamp, nanos, from }) => [timestamp - T0, nanos, from])).toEqual([
      [1500, 0, CLIENT],
      [5, 0, CLIENT],
      [2, 999_999, CLIENT],
    ]);
  });

  it('gives a packet with no time, or an impossible one, that of the packet before', async () => {
    const blocks = [
      little.packet(0, T0 * 1000, hello),
      little.simple(hello.subarray(0, 30), 33),
      little.packet(0, 2n ** 64n - 1n, hello),
    ];
    const { packets, info } = await decode(join(little.section(), little.device(101, { snap: 30 }), ...blocks));
    expect(packets.slice(1)).toMatchObject([
      { timestamp: T0, untimed: true, length: 33, bytes: hello.subarray(0, 30) },
      { timestamp: T0, untimed: true },
    ]);
    expect(info).toMatchObject({ untimedFrames: 2, lastFrameAt: T0 });
  });

  it('reports a packet of an unknown interface and goes on', async () => {
    const { packets, problems } = await decode(
      join(little.section(), little.device(101), little.packet(4, 0, hello), little.packet(0, 0, hello)),
    );
    expect([packets.length, problems.length]).toEqual([1, 1]);
  });
});
