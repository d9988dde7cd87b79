// Protocols whose messages hold varints and texts, so that sizes and offsets vary.
import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { be16, join, pcapFile, T0, u8, u16, u32 } from './build.js';
import { captureOf, framesOf, imported, seeded, segments, varint, WRITERS } from './protocols.js';

const LINES = ['hi', 'pull in ten', 'größer', 'where is the healer', 'stack', 'one more try', 'gg all', 'brb tea'];
const sized = (body) => join(varint(body.length), body);

/** A capture with a message a frame and a second, and an event for each message that has `data`. */
async function recorded(messages) {
  const harness = await openRecorder();
  let offset = 0;
  const sent = messages.map(({ bytes }) => {
    offset += bytes.length;
    return { offset: offset - bytes.length, bytes };
  });
  const capture = await imported(harness, pcapFile(framesOf(sent), { stepMs: 1000 }));
  // The first two frames are the handshake.
  const events = messages.flatMap(({ data }, n) =>
    data ? { type: 'seen', timestamp: T0 + 1000 * (n + 2), data } : [],
  );
  if (events.length > 0) await harness.push(events);
  const save = (args) => harness.call('network_protocol_save', { name: 'game', ...args });
  const table = async (layout) =>
    (await capture.ask('decode', { framing: 'game', layout })).rows.map(({ values }) => values);
  return { ...harness, ...capture, save, table };
}

describe('a text of the events', () => {
  it.each([
    ['to the end', (text) => text],
    ['up to a zero', (text) => join(text, u8(0), u32(0xf1f2f3f4))],
    ...Object.entries(WRITERS).map(([type, write]) => [
      `behind a ${type}, before a checksum`,
      (text) => join(write(text.length), text, u32(0xf1f2f3f4)),
    ]),
  ])('%s is discovered as a field that reads every message', async (_, write) => {
    const { ask, save, table } = await recorded(
      LINES.map((line) => ({ bytes: sized(join(u8(5), u8(200), write(Buffer.from(line)))), data: { line } })),
    );
    await save({ lengthType: 'varint', opcodeType: 'varint' });
    const [found] = (await ask('discover', { framing: 'game', types: ['seen'], field: 'line' })).fields;
    await save({ messages: [{ opcode: 5, name: 'Say', fields: [{ ...found, name: 'line' }] }] });
    expect((await table('say')).flat()).toEqual(LINES);
  });
});

describe('a value behind a varint', () => {
  const random = seeded(3);
  const ids = [5, 77, 300, 301];
  const messages = Array.from({ length: 240 }, (_, n) => {
    const [id, hp] = [random.pick(ids), 3000 + 37 * n];
    if (n % 8 === 0) return { bytes: sized(join(u8(0x5d), varint(id), be16(hp))), data: { id, hp } };
    return {
      bytes: sized(n % 8 === 1 ? join(u8(0x1a), random.bytes(16)) : join(u8(0x2f), varint(id), random.bytes(8))),
    };
  });

  it('is said to move, and is read with after', async () => {
    const { ask, save, table } = await recorded(messages);
    const { framings, fields, note } = await ask('discover', { port: 7777, types: ['seen'], field: 'hp' });
    expect(framings[0]).toMatchObject({ lengthType: 'varint', opcodeOffset: 1 });
    expect([fields[0].opcode, note]).toEqual([0x5d, expect.stringContaining('after:')]);
    const id = { name: 'id', type: 'varint', offset: 0, afterHeader: true };
    await save({
      ...framings[0],
      messages: [{ opcode: 0x5d, name: 'Hurt', fields: [id, { ...fields[0], name: 'hp' }] }],
    });
    await save({ messages: [{ name: 'Hurt', fields: [{ name: 'hp', after: 'id' }] }] });
    expect(await table('Hurt')).toEqual(messages.flatMap(({ data }) => (data ? [[data.id, data.hp]] : [])));
  });

  it('is null, with a note, if a text before it claims more bytes than there are', async () => {
    const { ask, save } = await recorded([{ bytes: sized(join(u8(1), u8(200), 'abc', u8(9))) }]);
    const text = { name: 'text', type: 'utf8', offset: 2, lengthPrefix: 'u8' };
    const fields = [text, { name: 'level', type: 'u8', after: 'text' }];
    await save({ lengthType: 'varint', opcodeType: 'u8', messages: [{ opcode: 1, name: 'Name', fields }] });
    expect(await ask('decode', { framing: 'game', layout: 'Name' })).toMatchObject({
      rows: [{ values: [null, null] }],
      note: expect.stringContaining('cannot be read'),
    });
  });
});

it('finds an opcode whose two bytes are a group and a kind', async () => {
  const random = seeded(4);
  const sizes = { 257: 20, 513: 12, 769: 6, 258: 4, 514: 9 };
  const messages = Array.from({ length: 300 }, () => Number(random.pick(Object.keys(sizes)))).map((opcode) => ({
    bytes: join(u16(sizes[opcode] + 2), u16(opcode), u8(random.pick([5, 77])), random.bytes(sizes[opcode] - 1)),
  }));
  const { framings } = await (await recorded(messages)).ask('discover', { port: 7777 });
  expect(framings[0]).toMatchObject({ opcodeOffset: 2, opcodeType: 'u16' });
});

it.each([1, 2, 3, 4, 5, 6])('finds a one-byte length although frames are lost (seed %i)', async (seed) => {
  const random = seeded(seed);
  const kinds = [
    join(u8(1), u32(77), u32(1200)),
    join(u8(2), u16(5), 'a line of chat'),
    join(u8(3), Buffer.alloc(150, 9)),
  ];
  const messages = Array.from({ length: 400 }, () => join(random.pick(kinds), random.bytes(3)));
  const cut = segments(
    random,
    messages.map((body) => join(u8(body.length), body)),
    'mostlyWhole',
  );
  const split = cut.flatMap(({ offset, bytes }, n) =>
    n % 60 === 59 ? [{ offset: offset + 3, bytes: bytes.subarray(3) }] : { offset, bytes },
  );
  const { ask } = await imported(await openRecorder(), captureOf(split));
  expect((await ask('discover', { port: 7777 })).framings[0]).toMatchObject({ lengthOffset: 0, lengthType: 'u8' });
});

it('warns that the first line of a stream with no handshake may be cut', async () => {
  const harness = await openRecorder();
  await harness.call('network_protocol_save', { name: 'lines', delimiter: 'CRLF' });
  const sent = segments(seeded(1), [Buffer.from('il of a line\r\nwhole\r\n')], 'anywhere');
  for (const handshake of [true, false]) {
    const { count, note } = await (await imported(harness, captureOf(sent, { handshake }))).ask('list', {
      framing: 'lines',
    });
    expect([count, /may lack its start/.test(note)]).toEqual([2, !handshake]);
  }
});
