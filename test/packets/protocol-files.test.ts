import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRecorder, scratchFolder } from '../support/harness.js';
import { be16, join, u8, u16 } from './build.js';
import { captureOf, imported } from './protocols.js';

const HEALTH = { opcode: 7, name: 'Health', fields: [{ name: 'hp', type: 'u16', offset: 2 }] };
const SPEED = { opcode: '0x09', name: 'Speed', fields: [{ name: 'knots', type: 'u16be', offset: 2, divisor: 10 }] };
const PROTOCOL = { name: 'game', port: 7777, lengthType: 'u8', opcodeType: 'u8', messages: [HEALTH, SPEED] };

async function withCapture(protocol = PROTOCOL) {
  const harness = await openRecorder();
  const messages = [900, 480, 20].flatMap((hp) => [join(u8(3), u8(7), u16(hp)), join(u8(3), u8(9), be16(hp + 5))]);
  const { ask, sessionId } = await imported(harness, captureOf([{ offset: 0, bytes: join(...messages) }]));
  const save = (args) => harness.call('network_protocol_save', { name: 'game', ...args });
  if (protocol) await save(protocol);
  const write = (name, content) => {
    mkdirSync(joinPath(harness.data, 'protocols'), { recursive: true });
    writeFileSync(joinPath(harness.data, 'protocols', name), content);
  };
  const table = async (args) => (await ask('decode', { framing: 'game', ...args })).rows.map(({ values }) => values);
  const sql = async (sql) => (await harness.call('query_sql', { sessionId, framing: 'game', sql })).rows;
  return { ...harness, sessionId, ask, save, write, table, sql };
}

describe('a slip in a message', () => {
  const [HP] = HEALTH.fields;
  it.each([
    [{ ...HEALTH, fields: [{ ...HP, endianness: 'big' }] }, /"hp" has the key "endianness"/],
    [{ name: 'Health', opCode: 7, fields: [HP] }, /"Health" has the key "opCode"/],
    [{ opcode: 7, feilds: [HP] }, /"feilds"/],
    [{ ...HEALTH, opcode: '0132' }, /hex such as "0x22"/],
    [{ ...HEALTH, fields: [HP, { ...HP, offset: 1 }] }, /two fields named "hp"/],
    [{ ...HEALTH, fields: [{ ...HP, after: 'id' }] }, /no field of that name/],
  ])('is refused: %j', async (message, error) => {
    const { write, table } = await withCapture(null);
    write('game.json', JSON.stringify({ ...PROTOCOL, messages: [message] }));
    await expect(table({ layout: 'Health' })).rejects.toThrow(error);
  });

  it('is mended by null, and the result shows what is saved', async () => {
    const { save } = await withCapture();
    const { changed } = await save({ messages: [{ name: 'Speed', fields: [{ name: 'knots', divisor: null }] }] });
    expect(changed).toEqual([{ opcode: 9, name: 'Speed', fields: [{ name: 'knots', type: 'u16be', offset: 2 }] }]);
    const many = await save({ messages: [21, 22, 23, 24, 25].map((opcode) => ({ opcode, name: `Kind${opcode}` })) });
    expect([many.changed.length, many.moreChanged]).toEqual([3, 2]);
  });
});

describe('a saved layout', () => {
  it('that is named like an event type is pointed to', async () => {
    const { push, call, sessionId } = await withCapture();
    await push([{ type: 'health', data: { hp: 1 } }]);
    const { note } = await call('query_sql', { sessionId, framing: 'game', sql: 'select hp from Health' });
    expect(note).toContain('layout_Health');
  });

  it('says why a comparison with text lets nothing pass', async () => {
    const { ask } = await withCapture();
    expect((await ask('decode', { framing: 'game', layout: 'Health', where: ['hp < 1,000'] })).note).toMatch(
      /no number/,
    );
  });

  it('is in a backup', async () => {
    const { recorder, sessionId } = await withCapture();
    const copy = joinPath(scratchFolder(), 'copy');
    await recorder.upkeep.backup(copy);
    const { call } = await openRecorder({}, copy);
    expect((await call('network_capture_decode', { sessionId, framing: 'game', layout: 'Health' })).rows).toHaveLength(
      3,
    );
  });

  it('gives a table of its own opcode, narrowed by where', async () => {
    const { table } = await withCapture();
    expect(await table({ layout: 'Health', where: ['hp < 500'] })).toEqual([[480], [20]]);
    expect(await table({ opcodes: [9], where: 'knots > 50' })).toEqual([[90.5]]);
    await expect(table({ layout: 'Health', where: ['mp < 500'] })).rejects.toThrow('the fields are "hp"');
    await expect(table({})).rejects.toThrow(/The saved ones are .*"Health"/);
  });

  it('is a table in SQL', async () => {
    const { sql } = await withCapture();
    const joined =
      'SELECT hp, knots FROM Health h JOIN Speed s ON s.packetId = h.packetId + 1 WHERE hp < 500 ORDER BY hp';
    expect(await sql(joined)).toEqual([
      [20, 2.5],
      [480, 48.5],
    ]);
    expect(await sql('SELECT opcodeName, count(*) FROM packets GROUP BY 1 ORDER BY 1')).toEqual([
      ['Health', 3],
      ['Speed', 3],
    ]);
  });

  it('keeps names as text in SQL, and takes no table from the events', async () => {
    const fields = [
      { name: 'x"); DROP TABLE packets; --', type: 'u8', offset: 2 },
      { name: 'time', type: 'u8', offset: 3 },
    ];
    const { sql } = await withCapture({ ...PROTOCOL, messages: [{ opcode: 7, name: 'events', fields }] });
    expect(
      await sql('SELECT "x""); DROP TABLE packets; --", data_time FROM layout_events ORDER BY packetId LIMIT 1'),
    ).toEqual([[132, 3]]);
  });

  it("is found by a message's opcode, and warns when it is put on another", async () => {
    const { ask } = await withCapture();
    const parse = (args) => ask('parse', { framing: 'game', ...args });
    expect((await parse({ packetId: 2 })).fields).toMatchObject([{ name: 'knots', displayValue: 90.5 }]);
    expect((await parse({ packetId: 2, schemaName: 'Health' })).note).toMatch(/opcode 7/);
  });

  it('has its opcode heeded in the layouts folder too', async () => {
    const { table, data } = await withCapture({ ...PROTOCOL, messages: undefined });
    mkdirSync(joinPath(data, 'layouts'));
    writeFileSync(joinPath(data, 'layouts', 'health.json'), JSON.stringify(HEALTH));
    expect(await table({ layout: 'Health' })).toEqual([[900], [480], [20]]);
  });
});

describe('saving a protocol again', () => {
  it('changes only what is given', async () => {
    const { save, table } = await withCapture();
    const saved = await save({
      name: 'GAME',
      messages: [{ opcode: 7, fields: [{ name: 'low', type: 'u8', offset: 2 }] }],
    });
    expect(saved).toMatchObject({ name: 'game', port: 7777, lengthType: 'u8', layouts: ['Health', 'Speed'] });
    expect(await table({ layout: 'Health', count: 1 })).toEqual([[900, 132]]);
    const removals = [
      { name: 'Health', fields: [{ name: 'hp', remove: true }] },
      { opcode: 9, remove: true },
    ];
    expect((await save({ messages: removals })).layouts).toEqual(['Health']);
    expect(await table({ layout: 'Health', count: 1 })).toEqual([[132]]);
  });

  it('replaces one way of cutting with another', async () => {
    const { save } = await withCapture();
    const saved = await save({ delimiter: '\n' });
    expect([saved.delimiter, saved.lengthType, saved.port]).toEqual(['0A', undefined, 7777]);
  });

  it('loses none of several saves at once', async () => {
    const { save } = await withCapture();
    await Promise.all([1, 2, 3].map((opcode) => save({ messages: [{ opcode, name: `Kind${opcode}` }] })));
    expect((await save({})).namedOpcodes).toBe(5);
  });

  it.each([
    [{ opcodeOffset: 0 }, 'overlaps the length'],
    [{ port: 70_000 }, 'port'],
    [{ name: '../afterlog' }, 'name'],
    [{ name: 'other' }, 'exactly one of lengthType, delimiter and datagram'],
    [{ messages: '[{' }, 'not JSON'],
    [{ messages: [{ opcode: 7, fields: [{ name: 'hp', type: 'short' }] }] }, 'has the type "short"'],
    [{ messages: [{ opcode: 7, fields: [{ name: 'mp', type: 'u8' }] }] }, 'offset'],
    [{ messages: [{ opcode: 8, remove: true }] }, 'to remove'],
  ])('refuses %j, and leaves the file as it was', async (change, cause) => {
    const { save } = await withCapture();
    const { path } = await save({});
    const before = readFileSync(path, 'utf8');
    await expect(save(change)).rejects.toThrow(cause);
    expect(readFileSync(path, 'utf8')).toBe(before);
  });
});

describe('a protocol written by hand', () => {
  it('counts at once, under the name of its file', async () => {
    const { write, table } = await withCapture(null);
    await expect(table({ layout: 'Health' })).rejects.toThrow('There is no protocol "game"');
    write('Game.json', `\uFEFF${JSON.stringify({ ...PROTOCOL, name: undefined }, null, 2).replaceAll('\n', '\r\n')}`);
    expect(await table({ layout: 'Health' })).toHaveLength(3);
  });

  it.each([
    ['game.json', '{"lengthType": "u8",', /game\.json.*JSON/],
    ['game.json', '{"lengthTyp": "u8"}', /lengthTyp/],
    ['game.json.txt', '{"lengthType": "u8"}', /take \.txt off/],
  ])('is named with its fault, and not overwritten: %s, %s', async (name, content, cause) => {
    const { write, table, save } = await withCapture(null);
    write(name, content);
    await expect(table({})).rejects.toThrow(cause);
    await expect(save(PROTOCOL)).rejects.toThrow(cause);
  });
});
