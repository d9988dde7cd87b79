import { describe, expect, it } from 'vitest';
import { readPacket } from '../../src/events/packet.js';
import { applyLayout } from '../../src/packets/layouts/apply-layout.js';
import { parseLayouts } from '../../src/packets/layouts/layout-file.js';

const file = (structures) => ({ formatVersion: 1, packets: [{ name: 'Test', structure: 'top' }], structures });
const parse = (layout, data) => applyLayout(parseLayouts(JSON.stringify(layout))[0], readPacket(data));
const values = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, row.available ? row.value : row.reason]));

describe('a layout', () => {
  it('takes the fields of a decode as they are', () => {
    const fields = [
      { name: 'port', type: 'u16', offset: 0, endian: 'big' },
      { name: 'steps', type: 'i8', offset: 2, count: 2 },
      { name: 'x', type: 'f32', offset: 4 },
      { name: 'id', type: 'u64', offset: 0 },
      { name: 'tag', type: 'utf8', offset: 8, count: 2 },
      { name: 'raw', type: 'hex', offset: 8, count: 3 },
      { name: 'pairs', type: 'array', offset: 0, length: 2, child: { type: 'u16' } },
    ];
    expect(values(parse({ fields }, { hex: '0102 FF03 0000C03F 416E6E' }))).toEqual({
      port: 258,
      'steps[0]': -1,
      'steps[1]': 3,
      x: 1.5,
      id: String(0x3fc0000003ff0201n),
      tag: 'An',
      raw: '416E6E',
      'pairs[0]': 513,
    });
  });

  it('reads nested structures, arrays, enums, bitsets and fixed point', () => {
    const layout = file({
      top: {
        enums: [{ name: 'Gait', values: { 2: 'Trot', Trot: 2, Canter: 3 } }],
        fields: [
          { name: 'gait', type: 'byte', offset: 0, format: { enum: 'Gait' } },
          { name: 'unlocked', type: 'bitset', offset: 1, length: 2 },
          { name: 'legs', type: 'array', offset: 3, length: 4, child: { structure: 'leg', byteLength: 2 } },
          { name: 'first', type: 'object', offset: 3, child: { structure: 'leg', byteLength: 2 } },
          {
            name: 'gaits',
            type: 'array',
            offset: 7,
            length: 1,
            child: { type: 'uint', byteLength: 1 },
            format: { enum: 'Gait' },
          },
          { name: 'port', type: 'uint', offset: 8, length: 3, format: { add_le: false } },
          { name: 'rider', type: 'string', offset: 11 },
        ],
      },
      leg: { fields: [{ name: 'x', type: 'int', offset: 0, length: 2, format: { divisor: 10, addend: 1 } }] },
    });
    const parsed = parse(layout, { hex: 'EEEE 02 0580 1900 F6FF 03 000102 416E6E00FF', payloadOffset: 2 });
    expect(values(parsed)).toEqual({
      gait: 2,
      unlocked: [0, 2, 15],
      'legs[0].x': 25,
      'legs[1].x': -10,
      'first.x': 25,
      'gaits[0]': 3,
      port: 258,
      rider: 'Ann',
    });
    expect(parsed.rows.flatMap((row) => row.enumNames ?? [])).toEqual(['Trot', 'Canter']);
    expect(parsed.rows[2]).toMatchObject({ payloadOffset: 3, offset: 5, displayValue: 3.5 });
    expect(parsed).toMatchObject({ status: 'decoded_unverified', allFieldsAvailable: true });
  });

  it('says why each missing value is missing', () => {
    const fields = [
      { name: 'cut', type: 'uint', offset: 2, length: 4 },
      { name: 'past', type: 'double', offset: 4 },
      { name: 'odd', type: 'float', offset: 0, length: 3 },
      { name: 'new', type: 'constructor', offset: 0, length: 1 },
      { name: 'packed', type: 'byte', offset: 0, bits: [1, 2] },
      { name: 'childless', type: 'array', offset: 0, length: 4 },
    ];
    const parsed = parse({ fields }, { hex: '01020304', length: 8 });
    expect(parsed.status).toBe('truncated_capture');
    expect(values(parsed)).toEqual({
      cut: 'outside_captured_bytes',
      past: 'outside_declared_layout',
      odd: 'invalid_float_width',
      new: 'unsupported_field_type',
      packed: 'unsupported_field_transform',
      childless: 'invalid_child_layout',
    });
    expect(parse({ fields, minimumLength: 9 }, { hex: '01020304', length: 8 }).status).toBe('short_payload');
  });

  it.each([
    ['itself', { structure: 'top', byteLength: 1 }],
    ['two billion values', { type: 'byte', byteLength: 1 }],
  ])('stops expanding an array of %s', (_, child) => {
    const parsed = parse(file({ top: { fields: [{ name: 'a', type: 'array', offset: 0, length: 2 ** 31, child }] } }), {
      hex: '00',
    });
    expect(parsed.expansionLimited).toBe(true);
    expect(parsed.totalFields).toBeLessThanOrEqual(8192);
  });

  it.each([
    [file({}), /"Test" refers to the structure "top"/],
    [
      file({ top: { fields: [{ name: 'a', type: 'object', offset: 0, child: { structure: 'toString' } }] } }),
      /"toString"/,
    ],
    [{ fields: [{ name: 'a', type: 'byte', offset: -1 }] }, /fields\[0\]\.offset/],
    [{ ...file({}), formatVersion: 2 }, /formatVersion/],
  ])('is refused with the place of its fault', (layout, message) => {
    expect(() => parseLayouts(JSON.stringify(layout))).toThrow(message);
  });
});
