import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { be16, be32, CLIENT, hex, join, pcapFile, pcapRecord, T0, tcp, u8, u16, u32, udp, zeros } from './build.js';
import { pushed } from './capture-fixtures.js';
import {
  captureOf,
  disturbed,
  GAME,
  hexOf,
  imported,
  randomMessages,
  randomProtocol,
  seeded,
  segments,
} from './protocols.js';

const cuttings = fc.constantFrom('anywhere', 'mostlyWhole');
const discover = async (harness, file, args = { port: 7777 }) => (await imported(harness, file)).ask('discover', args);

describe('discovering a framing', () => {
  it('keeps its doubts when it also says that a given framing was not used', async () => {
    const harness = await openRecorder();
    await harness.call('network_protocol_save', { name: 'old', port: 7777, lengthType: 'u8' });
    const lines = Array.from({ length: 40 }, (_, index) => Buffer.from(`hp ${index * 37}\n`));
    const { ask } = await imported(harness, captureOf(segments(seeded(1), lines, 'anywhere')));
    const [plain, withFraming] = [await ask('discover'), await ask('discover', { framing: 'old' })];
    expect(plain.note).toContain('No opcode was found.');
    expect(withFraming.note).toBe(`These were found anew: "old" is used only with an event filter. ${plain.note}`);
  });

  it('finds the messages and the opcodes of made-up protocols', async () => {
    const harness = await openRecorder();
    await fc.assert(
      fc.asyncProperty(fc.nat(), cuttings, async (seed, cutting) => {
        const random = seeded(seed);
        const sent = randomMessages(random, randomProtocol(random), 150);
        const cut = segments(
          random,
          sent.map(({ bytes }) => bytes),
          cutting,
        );
        const { ask } = await imported(harness, captureOf(disturbed(random, cut)));
        const [best] = (await ask('discover', { port: 7777 })).framings;
        expect(best.messages).toBe(150);
        await harness.call('network_protocol_save', { name: 'found', ...best });
        const { packets } = await ask('list', { framing: 'found', count: 150, maxBytes: 1 << 20 });
        expect(packets.map(({ opcode, declaredLength }) => [opcode, declaredLength])).toEqual(
          sent.map(({ opcode, bytes }) => [opcode, bytes.length]),
        );
      }),
      { seed: 21, numRuns: 12 },
    );
  });

  it('finds messages that each take many frames, and that are random but for their length', async () => {
    const random = seeded(1);
    const messages = Array.from({ length: 12 }, () => random.bytes(random.int(8000, 20_000))).map((body) =>
      join(be32(body.length), body),
    );
    let offset = 0;
    const sent = messages.flatMap((message) =>
      Array.from({ length: Math.ceil(message.length / 1400) }, (_, n) => {
        const bytes = message.subarray(1400 * n, 1400 * (n + 1));
        offset += bytes.length;
        return { offset: offset - bytes.length, bytes };
      }),
    );
    const { framings } = await discover(await openRecorder(), captureOf(sent, { handshake: false }));
    expect(framings[0]).toMatchObject({ lengthOffset: 0, lengthType: 'u32be', messages: 12 });
  });

  it('claims nothing on random bytes', async () => {
    const harness = await openRecorder();
    await fc.assert(
      fc.asyncProperty(fc.nat(), cuttings, fc.boolean(), async (seed, cutting, isUdp) => {
        const random = seeded(seed);
        const noise = Array.from({ length: random.pick([8, 60, 300]) }, () => random.bytes(random.int(30, 200)));
        const file = isUdp
          ? pcapFile(noise.map((bytes) => udp(GAME, CLIENT, bytes)))
          : captureOf(segments(random, noise, cutting));
        expect(await discover(harness, file)).toEqual({
          framings: [],
          reason: expect.stringMatching(/random.*encrypted/),
        });
      }),
      { seed: 21, numRuns: 12 },
    );
  });

  it.each([
    ['TLS', (random) => join(hex('170303'), be16(40), random.bytes(40)), /TLS/],
    ['zeros', () => zeros(40), /no length field/],
    ['two bytes', (random) => random.bytes(2), /too few/],
  ])('says why there is none for %s', async (_, write, reason) => {
    const random = seeded(1);
    const file = captureOf(
      segments(
        random,
        Array.from({ length: 30 }, () => write(random)),
        'mostlyWhole',
      ),
    );
    expect(await discover(await openRecorder(), file)).toMatchObject({
      framings: [],
      reason: expect.stringMatching(reason),
    });
  });

  it.each(['\r\n', '\n', '\0'])('finds the delimiter %j between lines of text', async (delimiter) => {
    const lines = Array.from({ length: 40 }, (_, n) => Buffer.from(`{"say":"héllo ${'!'.repeat(n % 7)}"}${delimiter}`));
    const { framings } = await discover(await openRecorder(), captureOf(segments(seeded(1), lines, 'anywhere')));
    expect(framings).toEqual([{ port: 7777, delimiter: hexOf(Buffer.from(delimiter)), messages: 40 }]);
  });

  it('finds one message a datagram, with its opcode behind a counter', async () => {
    const random = seeded(1);
    const datagrams = Array.from({ length: 80 }, (_, n) => {
      const opcode = random.pick([3, 17, 40]);
      return udp(GAME, CLIENT, join(u16(n), u8(opcode), random.bytes(60 - opcode)));
    });
    const { framings } = await discover(await openRecorder(), pcapFile(datagrams));
    expect(framings[0]).toMatchObject({ datagram: true, opcodeOffset: 2, opcodeType: 'u8', messages: 80 });
  });

  it.each([{}, { port: 9 }])('lists the ports that have traffic, given %j', async (args) => {
    const file = pcapFile([udp(GAME, CLIENT, zeros(90)), udp(CLIENT, '203.0.113.7:53', zeros(30))]);
    expect((await discover(await openRecorder(), file, args)).ports).toMatchObject([
      { port: 7777, bytes: 90 },
      { port: 53, bytes: 30 },
    ]);
  });

  describe('among several ports', () => {
    const random = seeded(1);
    const game = (server) =>
      Array.from({ length: 80 }, (_, n) => udp(server, CLIENT, join(u16(n), u8(n % 3), zeros(10 + (n % 3)))));
    const noise = (server) => Array.from({ length: 60 }, () => udp(server, CLIENT, random.bytes(100)));

    it('goes on with the only one that fits, in the newest capture', async () => {
      const harness = await openRecorder();
      await expect(harness.call('network_capture_discover')).rejects.toThrow(/no capture.*archive_import/);
      await imported(harness, pcapFile(noise(GAME)));
      const { sessionId } = await imported(harness, pcapFile([...noise('203.0.113.7:443'), ...game(GAME)]));
      const found = await harness.call('network_capture_discover');
      expect(found).toMatchObject({ sessionId, note: expect.stringContaining('only 7777') });
      expect(found.framings[0]).toMatchObject({ port: 7777, messages: 80 });
      expect(found.ports).toMatchObject([
        { port: 443, fits: false, reason: expect.stringContaining('random') },
        { port: 7777, fits: true, server: GAME },
      ]);
    });

    it.each([
      ['several ports', game, true],
      ['No framing fits', noise, false],
    ])('chooses none, and says "%s"', async (reason, traffic, fits) => {
      const file = pcapFile([...traffic('203.0.113.7:443'), ...traffic(GAME)]);
      expect(await discover(await openRecorder(), file, {})).toMatchObject({
        framings: [],
        reason: expect.stringContaining(reason),
        ports: [{ fits }, { fits }],
      });
    });
  });
});

it('shows the start of the payload, without headers, for each packet and each group', async () => {
  const file = pcapFile([hex('C0FFEE'), zeros(48), zeros(49)].map((bytes) => udp(GAME, CLIENT, bytes)));
  const { ask } = await imported(await openRecorder(), file);
  const start = '00'.repeat(48);
  expect((await ask('list')).packets.map(({ payload }) => payload)).toEqual(['C0FFEE', start, `${start}…`]);
  expect((await ask('list', { groupBy: 'flow' })).groups).toMatchObject([{ count: 3, firstPayload: 'C0FFEE' }]);
});

describe('setting messages beside events', () => {
  const float = (value) => {
    const bytes = zeros(4);
    bytes.writeFloatBE(value);
    return bytes;
  };

  /** A minute of noise and a heartbeat, and eight hits, each of which has a message of opcode 40. */
  async function fight(lagMs = 15) {
    const random = seeded(5);
    const hits = Array.from({ length: 8 }, (_, n) => ({
      timestamp: T0 + 3000 + n * 7000 + random.int(0, 2000),
      data: {
        hp: 90_000 - n * 7013,
        drop: -300 - 17 * n,
        x: 10.25 + 3.37 * n,
        who: `Orc ${'ABCDEFGH'[n]}xe`,
        absent: 5000 + 99 * n,
      },
    }));
    const timed = [
      ...Array.from({ length: 600 }, () => [T0 + random.int(0, 60_000), 10, random.bytes(24)]),
      ...Array.from({ length: 60 }, (_, n) => [T0 + n * 1000, 11, u32(n)]),
      ...hits.map(({ timestamp, data: { hp, drop, x, who } }) => [
        timestamp - lagMs,
        40,
        join(hex('AA'), be32(hp), u16(drop), float(x), who),
      ]),
    ].sort(([a], [b]) => a - b);
    let sequence = 0;
    const records = timed.map(([timeMs, opcode, body]) => {
      const bytes = join(u16(body.length + 1), u8(opcode), body);
      sequence += bytes.length;
      return pcapRecord(tcp(GAME, CLIENT, sequence - bytes.length, bytes), timeMs);
    });
    const harness = await openRecorder();
    const idle = hits.map(() => ({ type: 'weather', timestamp: T0 + random.int(0, 60_000) }));
    await harness.push([
      ...hits.map((hit) => ({ type: 'hit', ...hit })),
      ...idle,
      { type: 'later', timestamp: T0 + 3_600_000 },
    ]);
    await harness.call('network_protocol_save', { name: 'game', lengthType: 'u16', opcodeType: 'u8' });
    const { ask } = await imported(harness, join(pcapFile([]), ...records));
    return (args) => ask('discover', { framing: 'game', ...args });
  }

  it('names the opcode that goes with them, and neither the busiest nor the heartbeat', async () => {
    const relate = await fight();
    expect((await relate({ types: ['hit'] })).opcodes).toMatchObject([{ opcode: 40, matched: 8, medianDelayMs: -15 }]);
    expect(await relate({ types: ['weather'] })).toMatchObject({
      opcodes: [],
      note: expect.stringMatching(/by chance/),
    });
  });

  it('finds where each kind of value lies', async () => {
    const relate = await fight();
    const places = { hp: [4, 'u32be'], drop: [8, 'i16'], x: [10, 'f32be'], who: [14, 'utf8'] };
    for (const [field, [offset, type]] of Object.entries(places))
      expect((await relate({ types: ['hit'], field })).fields, field).toMatchObject([
        { opcode: 40, offset, type, matched: 8 },
      ]);
  });

  it('warns when the values are too small to show how wide their field is', async () => {
    const relate = await fight();
    const { fields, note } = await relate({ types: ['hit'], field: 'hp', where: ['hp < 65536'] });
    expect(fields).toMatchObject([{ offset: 6, type: 'u16be', alsoFits: ['u32be at 4'] }]);
    expect(note).toContain('wider type');
    expect((await relate({ types: ['hit'], field: 'hp' })).note).toBeUndefined();
  });

  it('finds the framing on the way, given only the port', async () => {
    const found = await (await fight())({ framing: undefined, port: 7777, types: ['hit'], field: 'hp' });
    expect(found).toMatchObject({ framings: [{ messages: 668 }], fields: [{ opcode: 40, offset: 4 }] });
  });

  it.each([
    [{ types: ['hit'], field: 'absent' }, /nowhere more often than by chance/],
    [{ types: ['hit'], field: 'mana' }, /No event has a number or text in "mana".*hp/],
    [{ types: ['later'], field: 'hp' }, /clocks and time zones/],
  ])('says why %j finds nothing', async (args, note) => {
    expect(await (await fight())(args)).toMatchObject({ fields: [], note: expect.stringMatching(note) });
  });

  it('needs no framing for packets that have opcodes', async () => {
    const { push, call } = await openRecorder();
    const times = [1000, 4100, 9300, 12_000, 19_700].map((ms) => T0 + ms);
    await push(
      times.flatMap((timestamp, n) => [
        pushed(hexOf(join(zeros(2), u16(4321 + 500 * n))), { opcode: 9, direction: 'receive' }, { timestamp }),
        { type: 'gold', timestamp: timestamp + 5, data: { total: 4321 + 500 * n } },
      ]),
    );
    const { sessionId } = (await call('network_capture_start', { since: T0, before: T0 + 60_000 })).capture;
    const found = await call('network_capture_discover', { sessionId, types: ['gold'], field: 'total' });
    expect(found).toMatchObject({ opcodes: [{ opcode: 9 }], fields: [{ opcode: 9, offset: 2, type: 'u16' }] });
  });
});
