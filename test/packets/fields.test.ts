import { describe, expect, it } from 'vitest';
import { readPacket } from '../../src/events/packet.js';
import { bytePattern } from '../../src/packets/byte-pattern.js';
import { readField } from '../../src/packets/fields.js';
import { hex } from './build.js';

describe('a field', () => {
  const read = (bytes, type, more) =>
    readField(hex(bytes), { type, offset: 0, count: 1, endian: 'little', ...more }, 0);

  it.each([
    ['FF', 'i8', {}, -1],
    ['0102', 'u16', {}, 513],
    ['0102', 'u16', { endian: 'big' }, 258],
    ['FEFFFFFF 02000000', 'i32', { count: 2 }, [-2, 2]],
    ['FFFFFFFFFFFFFFFF', 'u64', {}, '18446744073709551615'],
    ['FFFFFFFFFFFFFFFF', 'i64', {}, '-1'],
    ['0000C03F', 'f32', {}, 1.5],
    ['0000C07F', 'f32', {}, 'NaN'],
    ['FFF0000000000000', 'f64', { endian: 'big' }, '-Infinity'],
    ['0002', 'bool', { count: 2 }, [false, true]],
    ['00ABCD', 'hex', { offset: 1, count: 2 }, 'ABCD'],
    ['C3A900FF', 'utf8', { count: 4 }, 'é'],
  ])('reads %s as %s with %o', (bytes, type, more, value) => {
    expect(read(bytes, type, more)).toEqual({ available: true, value });
  });

  it('is unavailable rather than zero or garbled', () => {
    expect(read('010203', 'u32')).toEqual({ available: false, reason: 'outside_captured_bytes' });
    expect(read('C328', 'utf8', { count: 2 })).toEqual({ available: false, reason: 'invalid_utf8' });
  });
});

describe('a byte pattern', () => {
  it.each([
    ['4a 11', 1],
    ['4A ?? 22', 4],
    ['?? 4A11', 0],
    ['?? ?? 00', -1],
    ['22 ??', -1],
  ])('%s is at %i', (pattern, offset) => {
    expect(bytePattern(pattern)(hex('00 4A 11 33 4A 11 22'))).toBe(offset);
  });

  it.each(['4', 'zz', '??', '4? 11'])('%s is refused', (pattern) => {
    expect(() => bytePattern(pattern)).toThrow(/hex bytes/);
  });
});

describe('a pushed packet', () => {
  it('needs only its bytes, and loses only the keys that are mistyped', () => {
    const packet = readPacket({ hex: 'de:ad BE ef', opcode: '0x1F', direction: 'up', payloadOffset: -3, length: 2 });
    expect(packet).toMatchObject({
      bytes: hex('DEADBEEF'),
      opcode: 31,
      direction: undefined,
      payloadOffset: 0,
      length: 4,
    });
  });

  it.each([null, {}, { hex: 'abc' }, { hex: 'şš' }, { hex: 7 }, { base64: '!!!!' }])('is none with %j', (data) => {
    expect(readPacket(data)).toBeUndefined();
  });
});
