import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { opcodeTable, pushed } from './capture-fixtures.js';

const asOnWindows = (text) => `\ufeff${JSON.stringify(JSON.parse(text), null, '\t').replaceAll('\n', '\r\n')}\r\n`;
const OTHER_ENCODINGS = [
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
];

describe('a layout file', () => {
  const layoutOf = (field, more) =>
    JSON.stringify({ name: 'Boat', fields: [{ name: 'côté', type: 'uint', offset: 0, length: 2, ...field }], ...more });

  async function parseWith(content, name = 'boat.json') {
    const { call, push, data } = await openRecorder();
    mkdirSync(join(data, 'layouts'));
    writeFileSync(join(data, 'layouts', name), content);
    await push([pushed('1A00')]);
    const { sessionId } = (await call('network_capture_start', { since: '1m' })).capture;
    return (await call('network_capture_parse', { sessionId, packetId: 1, schemaName: 'Boat' })).fields[0];
  }

  it('may have a byte order mark, CRLF and a name in capitals', async () => {
    expect(await parseWith(asOnWindows(layoutOf()), 'Mon Côtre.JSON')).toMatchObject({ name: 'côté', value: 26 });
  });

  it('may give endian with any type', async () => {
    expect(await parseWith(layoutOf({ endian: 'big' }))).toMatchObject({ value: 0x1a00 });
  });

  it('may number an enum in hex', async () => {
    const enums = [{ name: 'Side', values: { '0x1A': 'Port' } }];
    expect(await parseWith(layoutOf({ format: { enum: 'Side' } }, { enums }))).toMatchObject({ enumNames: ['Port'] });
  });

  it.each(OTHER_ENCODINGS)('is refused in %s', async (_, encode) => {
    await expect(parseWith(encode(layoutOf()))).rejects.toThrow(/boat\.json: .*UTF-8/);
  });

  it('is not passed over in silence when Notepad has added .txt', async () => {
    await expect(parseWith(layoutOf(), 'boat.json.txt')).rejects.toThrow(/boat\.json\.txt: only \.json/);
  });

  it.each([
    [layoutOf({ endian: 'BE' }), /layout: fields\[0\]\.endian/],
    [layoutOf({ count: 4 }), /layout: fields\[0\]: count .* give length/],
    [layoutOf({ offset: '0x10' }), /layout: fields\[0\]\.offset/],
    ['{"name": "Boat", "Fields": []}', /layout: fields: /],
    [layoutOf({}, { name: 'Boat ' }), /no layout "Boat"\. There are "Boat ", /],
  ])('%s is refused with the place of its fault', async (text, message) => {
    await expect(parseWith(text)).rejects.toThrow(message);
  });
});

describe("a layout file's opcode", () => {
  async function readWith(opcode) {
    const { call, push, data } = await openRecorder();
    mkdirSync(join(data, 'layouts'));
    const fields = [{ name: 'x', type: 'u8', offset: 0 }];
    writeFileSync(join(data, 'layouts', 'boat.json'), JSON.stringify({ name: 'Boat', opcode, fields }));
    await push([pushed('01', { opcode: 0x132 }), pushed('02', { opcode: 132 })]);
    const { sessionId } = (await call('network_capture_start', { since: '1m' })).capture;
    const { rows, note } = await call('network_capture_decode', { sessionId, layout: 'Boat' });
    const byName = await call('network_capture_parse', { sessionId, packetId: 1, schemaName: 'Boat' });
    const inSql = await call('query_sql', { sessionId, sql: 'from Boat' });
    const notes = [note, byName.note, byName.catalog.errors?.[0], inSql.note];
    return { values: rows.flatMap(({ values }) => values), notes };
  }

  it.each([0x132, '0x0132', '306'])('may be %j', async (opcode) => {
    expect(await readWith(opcode)).toEqual({ values: [1], notes: Array(4).fill(undefined) });
  });

  it.each(['0132', '1A2', -1, 1.5])('is reported if it is %j, and the layout still loads', async (opcode) => {
    const report = expect.stringContaining(`"Boat" is tied to no opcode: ${JSON.stringify(opcode)} is unclear`);
    expect(await readWith(opcode)).toEqual({ values: [1, 2], notes: Array(4).fill(report) });
  });
});

describe('an opcode file', () => {
  const table = opcodeTable({ Arrivée: 9 });

  async function lookUpWith(content, args) {
    const { call, data } = await openRecorder();
    writeFileSync(join(data, 'opcodes.json'), content);
    return call('network_opcode_lookup', args);
  }

  it('may have a byte order mark, CRLF and spaces around a name', async () => {
    const { entries } = await lookUpWith(asOnWindows(table.replace('"CN"', '" cn "')));
    expect(entries).toMatchObject([{ opcode: 9, opcodeName: 'Arrivée' }]);
  });

  it.each(OTHER_ENCODINGS)('is refused in %s', async (_, encode) => {
    expect(await lookUpWith(encode(table))).toMatchObject({ total: 0, note: expect.stringContaining('UTF-8') });
  });

  it('has its regions named when it lacks the one asked for', async () => {
    expect((await lookUpWith(table, { region: 'EU' })).note).toMatch(/no region "EU".*"CN"/);
  });
});
