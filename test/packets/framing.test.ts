import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { startCommand } from '../support/command.js';
import { eventually, openRecorder, startServer } from '../support/harness.js';
import { CLIENT, hex, join, pcapFile, pcapRecord, T0, tcp, u16, udp, zeros } from './build.js';
import { pushed } from './capture-fixtures.js';
import {
  captureOf,
  disturbed,
  framesOf,
  GAME,
  hexOf,
  imported,
  randomMessages,
  randomProtocol,
  seeded,
  segments,
  varint,
} from './protocols.js';

const FRAMING = { lengthType: 'u16', lengthAdjust: -2, opcodeType: 'u16' };
/** 20 bytes: the length of the whole, an opcode, and its own number. */
const message = (n) => join(u16(20), u16(0x0301 + (n % 2)), u16(n), Buffer.alloc(14, 0xee));
const numbered = (count) => Array.from({ length: count }, (_, n) => message(n));

/** Segments of `size` bytes each. */
const cutEvery = (size, stream) =>
  Array.from({ length: Math.ceil(stream.length / size) }, (_, n) => ({
    offset: n * size,
    bytes: stream.subarray(n * size, (n + 1) * size),
  }));

async function framed(file, framing = FRAMING) {
  const harness = await openRecorder();
  await harness.call('network_protocol_save', { name: 'game', port: 7777, ...framing });
  const { ask, hexes, sessionId } = await imported(harness, file);
  return {
    ...harness,
    sessionId,
    ask: (tool, args) => ask(tool, { framing: 'game', ...args }),
    read: () => hexes('game'),
  };
}

describe('a framing', () => {
  it('gives back the messages of any protocol, however they were cut, repeated and reordered', async () => {
    const harness = await openRecorder();
    const cuttings = fc.constantFrom('anywhere', 'mostlyWhole');
    const bodies = fc.constantFrom('game', 'random');
    await fc.assert(
      fc.asyncProperty(fc.nat(), cuttings, bodies, fc.boolean(), async (seed, cutting, body, handshake) => {
        const random = seeded(seed);
        const protocol = randomProtocol(random);
        const sent = randomMessages(random, protocol, 60, body);
        const messages = sent.map(({ bytes }) => bytes);
        await harness.call('network_protocol_save', { name: 'any', ...protocol.framing });
        const file = captureOf(disturbed(random, segments(random, messages, cutting)), { handshake });
        const { ask } = await imported(harness, file);
        const { packets, damage } = await ask('list', { framing: 'any', count: 100, maxBytes: 1 << 20 });
        expect(packets.map(({ opcode }) => opcode)).toEqual(sent.map(({ opcode }) => opcode));
        expect(damage).toBeUndefined();
        expect(await (await imported(harness, file)).hexes('any')).toEqual(messages.map(hexOf));
      }),
      { seed: 21, numRuns: 16 },
    );
  });

  it("reads Minecraft's opcode and fields behind a length of one byte or of two", async () => {
    const write = (opcode, size) => {
      const body = join(varint(opcode), u16(size), zeros(size));
      return join(varint(body.length), body);
    };
    const stream = join(write(5, 3), write(5, 300), write(200, 300));
    const { ask } = await framed(captureOf(cutEvery(7, stream)), { lengthType: 'varint', opcodeType: 'varint' });
    expect((await ask('list')).packets).toMatchObject([{ opcode: 5 }, { opcode: 5 }, { opcode: 200 }]);
    const { rows } = await ask('decode', { fields: [{ name: 'size', type: 'u16', offset: 0, afterHeader: true }] });
    expect(rows.map(({ values }) => values[0])).toEqual([3, 300, 300]);
  });

  it.each(['0D0A', '\r\n', '\\r\\n'])('cuts at the delimiter %j, even where a frame splits it', async (delimiter) => {
    const lines = ['look\r\n', 'say a\rb\r\n', '\r\n'].map((line) => Buffer.from(line));
    const { read } = await framed(captureOf(cutEvery(1, join(...lines))), { delimiter });
    expect(await read()).toEqual(lines.map(hexOf));
  });

  it('takes a datagram whole, or cuts it by its lengths, and passes over other ports', async () => {
    const file = pcapFile([udp(GAME, CLIENT, join(message(0), message(1))), udp('203.0.113.7:53', CLIENT, message(2))]);
    expect(await (await framed(file)).read()).toEqual(numbered(2).map(hexOf));
    expect(await (await framed(file, { datagram: true })).read()).toEqual([hexOf(join(...numbered(2)))]);
  });

  it('keeps connections and their two ways apart', async () => {
    const halves = (n, from, to) => cutEvery(11, message(n)).map(({ offset, bytes }) => tcp(from, to, offset, bytes));
    const ways = [halves(0, GAME, CLIENT), halves(1, CLIENT, GAME), halves(2, GAME, '192.168.0.9:40101')];
    const { read, ask } = await framed(pcapFile([0, 1].flatMap((half) => ways.map((way) => way[half]))));
    expect(await read()).toEqual(numbered(3).map(hexOf));
    expect((await ask('list', { direction: 'send' })).packets).toMatchObject([{ packetId: 2, frame: 5, from: CLIENT }]);
  });

  it('joins pushed packets, which have no addresses', async () => {
    const { call, push } = await openRecorder();
    await call('network_protocol_save', { name: 'game', port: 7777, ...FRAMING });
    const { sessionId } = (await call('network_capture_start', { durationSeconds: 100 })).capture;
    await push(cutEvery(13, join(...numbered(3))).map(({ bytes }) => pushed(hexOf(bytes), { direction: 'receive' })));
    await call('network_capture_stop', { sessionId });
    expect(await call('network_capture_list', { sessionId, framing: 'game' })).toMatchObject({ count: 3 });
  });

  it('can be corrected without importing again', async () => {
    const { call, ask } = await framed(captureOf(cutEvery(30, join(...numbered(40)))), { lengthType: 'u32' });
    expect((await ask('list')).note).toMatch(/framing may be wrong/);
    await call('network_protocol_save', { name: 'game', ...FRAMING });
    const { groups, note } = await ask('list', { groupBy: 'opcode' });
    expect([groups.map(({ count }) => count), note]).toEqual([[20, 20], undefined]);
  });

  it('says so when its port has nothing', async () => {
    const { ask } = await framed(pcapFile([udp('203.0.113.7:53', CLIENT, message(0))]));
    expect(await ask('list')).toMatchObject({ count: 0, note: expect.stringContaining('port 7777') });
  });
});

describe('a damaged stream', () => {
  const all = numbered(60);
  const without = (...lost) => all.filter((_, n) => !lost.includes(n)).map(hexOf);

  it('loses only the message that has a hole inside it', async () => {
    const { read, ask } = await framed(captureOf(cutEvery(5, join(...all)).filter(({ offset }) => offset !== 405)));
    expect(await read()).toEqual(without(20));
    expect((await ask('list', { groupBy: 'opcode' })).damage).toMatchObject({
      holes: 1,
      missingBytes: 5,
      unreadBytes: 15,
      problems: [{ kind: 'hole', from: GAME, offset: 405, bytes: 5 }],
    });
  });

  it('resumes in mid-frame after a hole that took a length', async () => {
    const { read } = await framed(captureOf(cutEvery(47, join(...all)).filter(({ offset }) => offset !== 423)));
    expect(await read()).toEqual(without(21, 22, 23));
  });

  it('reports an impossible length, and resumes behind it', async () => {
    const stream = join(...all);
    stream.writeUInt16LE(1, 400);
    const { read, ask } = await framed(captureOf(cutEvery(47, stream)));
    expect(await read()).toEqual(without(20));
    expect((await ask('list', { groupBy: 'opcode' })).damage).toMatchObject({
      impossibleLengths: 1,
      problems: [{ kind: 'impossible_length', offset: 400 }],
    });
  });

  it('finds the first whole message of a capture that began late, and reports a last one that is cut', async () => {
    const sent = cutEvery(40, join(...all).subarray(0, -3));
    const late = [{ offset: 27, bytes: sent[0].bytes.subarray(27) }, ...sent.slice(1)];
    const { read, ask } = await framed(captureOf(late, { handshake: false }));
    expect(await read()).toEqual(without(0, 1, 59));
    const { problems } = (await ask('list', { groupBy: 'opcode' })).damage;
    expect(problems.map(({ kind }) => kind)).toEqual(['unknown_start', 'unfinished_message']);
  });

  it('learns the opcodes of a capture that began late, where no frame starts a message', async () => {
    const { read } = await framed(captureOf(cutEvery(40, join(...all).subarray(27)), { handshake: false }));
    expect(await read()).toEqual(without(0, 1));
  });

  it('makes no message of bytes that a snap length cut off', async () => {
    const frames = framesOf(cutEvery(30, join(...all)));
    const records = frames.map((frame, n) => pcapRecord(frame, T0 + n, n === 22 ? { snap: 65 } : {}));
    const { read } = await framed(join(pcapFile([]), ...records));
    expect(await read()).toEqual(without(31));
  });

  it('gives up on a line that has no end', async () => {
    const stream = join('one\n', Buffer.alloc(500, 'x'), '\ntwo\n');
    const { read, ask } = await framed(captureOf(cutEvery(50, stream)), { delimiter: '0A', maxMessageBytes: 100 });
    expect(await read()).toEqual(['one\n', 'two\n'].map((line) => hexOf(Buffer.from(line))));
    expect((await ask('list')).damage.unreadBytes).toBe(501);
  });
});

describe('the packet tools, given a framing', () => {
  it('page through every message once, in any order of calls', async () => {
    const random = seeded(3);
    const { ask } = await framed(captureOf(disturbed(random, cutEvery(33, join(...numbered(2500))))));
    const fields = [{ name: 'n', type: 'u16', offset: 4 }];
    const seen = [];
    for (let page = { lastId: 0, hasMore: true }; page.hasMore; ) {
      page = await ask('decode', { fields, afterId: page.lastId, count: 450, maxBytes: 1 << 20 });
      seen.push(...page.rows.map(({ packetId, values }) => packetId - values[0]));
    }
    expect(seen).toEqual(Array(2500).fill(1));
    for (const packetId of [2400, 1, 1300])
      expect((await ask('read', { packetId })).hex).toBe(hexOf(message(packetId - 1)));
    await expect(ask('read', { packetId: 2501 })).rejects.toThrow('the capture has 2500');
    await expect(ask('list', { afterId: 2501 })).rejects.toMatchObject({ code: 'invalid_cursor' });
  });

  it('count, search and compare messages', async () => {
    const { ask } = await framed(captureOf(cutEvery(7, join(...numbered(10)))));
    expect(JSON.stringify(await ask('status'))).toContain('"messages":10');
    expect((await ask('list', { pattern: '02 03 07 00' })).packets).toMatchObject([{ packetId: 8, patternOffset: 2 }]);
    const { spans } = await ask('compare', { opcodes: [0x0301] });
    expect(spans).toContainEqual(expect.objectContaining({ offset: 4, kind: 'counter', first: 0, last: 8, step: 2 }));
    expect(await ask('compare', { leftPacketId: 1, rightPacketId: 3 })).toMatchObject({
      differences: [{ offset: 4, left: 0, right: 2 }],
    });
  });

  it('show the messages of a live capture, and hold back one that has not all come', async () => {
    const { call, data } = await startServer();
    await call('network_protocol_save', { name: 'game', ...FRAMING });
    const frames = framesOf(cutEvery(30, join(...numbered(3))));
    const { child } = startCommand(['import', '-', '--live', '--data', data]);
    const list = async (afterId) => {
      const { sessionId } = (await call('network_capture_status')).capture;
      return call('network_capture_list', { sessionId, framing: 'game', afterId });
    };
    child.stdin.write(pcapFile(frames.slice(0, 3)));
    await eventually(async () =>
      expect(await list(0)).toMatchObject({ lastId: 1, note: expect.stringContaining('10 bytes are waiting') }),
    );
    child.stdin.write(pcapRecord(frames[3], T0 + 50));
    await eventually(async () => expect(await list(1)).toMatchObject({ active: true, count: 2, lastId: 3 }));
  });
});

describe('frames without a framing', () => {
  it.each([
    ['a public server', '192.168.1.20:50000', '203.0.113.7:60000'],
    ['a server at home', '192.168.1.20:50000', '192.168.1.2:7777'],
    ['a server on the same machine', '127.0.0.1:50000', '127.0.0.1:27015'],
  ])('get an inferred direction over UDP, with %s', async (_, client, server) => {
    const file = pcapFile([udp(server, client, hex('01')), udp(client, server, hex('02'))]);
    const { ask } = await imported(await openRecorder(), file);
    expect((await ask('list', { direction: 'send' })).packets).toMatchObject([
      { from: client, directionInferred: true },
    ]);
  });

  it.each([
    [{ opcodes: [1] }, /no opcode, so opcodes cannot match.*network_capture_discover/],
    [{ port: 7777 }, /no address, so port cannot match/],
    [{ direction: 'send' }, /no direction/],
  ])('say that %j cannot apply', async (filter, note) => {
    const { ask } = await imported(await openRecorder(), pcapFile([hex('01020304')], { linkType: 253 }));
    expect(await ask('list', filter)).toMatchObject({ count: 0, note: expect.stringMatching(note) });
  });
});
