import { split, toHex } from './bytes.js';

export const FIELD_TYPES = [
  'u8',
  'i8',
  'u16',
  'i16',
  'u32',
  'i32',
  'u64',
  'i64',
  'f32',
  'f64',
  'bool',
  'hex',
  'utf8',
  'varint',
] as const;
const BIG_ENDIAN_TYPES = ['u16be', 'i16be', 'u32be', 'i32be', 'u64be', 'i64be', 'f32be', 'f64be'] as const;
/** `u16be` is short for `u16` with `endian: "big"`. */
export const WRITTEN_TYPES = [...FIELD_TYPES, ...BIG_ENDIAN_TYPES] as const;
export type FieldType = (typeof WRITTEN_TYPES)[number];

/** Seven bits each, so the value stays an exact number. */
const MAX_VARINT_BYTES = 7;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export type Endian = 'little' | 'big';
export type Value = number | string | boolean | Value[];

/** A value, or the reason why it is unavailable. Bytes that were not captured are never read as zero. */
export type FieldValue = { available: true; value: Value } | { available: false; reason: string };

export const available = (value: Value): FieldValue => ({ available: true, value });
export const unavailable = (reason: string): FieldValue => ({ available: false, reason });

/** A field that the caller asks to decode from a packet. For `hex` and `utf8`, `count` is in bytes. */
export interface Field {
  name: string;
  type: FieldType;
  offset: number;
  count: number;
  endian: Endian;
}

const widthOf = (type: FieldType) => (/^[uif]\d/.test(type) ? Number.parseInt(type.slice(1), 10) / 8 : 1);

export const fieldBytes = ({ type, count }: Pick<Field, 'type' | 'count'>) => widthOf(type) * count;

export function readInteger(bytes: Buffer, signed: boolean, endian: Endian): bigint {
  const append = (value: bigint, byte: number) => (value << 8n) | BigInt(byte);
  const value = endian === 'big' ? bytes.reduce(append, 0n) : bytes.reduceRight(append, 0n);
  return signed ? BigInt.asIntN(bytes.length * 8, value) : value;
}

/** How many bytes the varint at `at` takes: each but the last has its top bit set. */
export function varintBytes(bytes: Buffer, at: number): number {
  let count = 1;
  while (count <= MAX_VARINT_BYTES && (bytes[at + count - 1] ?? 0) >= 128) count++;
  return count;
}

/** Unsigned LEB128, as in Protocol Buffers, MQTT and Minecraft. Undefined if it is cut, and Infinity if it is too long. */
export function readVarint(bytes: Buffer, at: number): number | undefined {
  const count = varintBytes(bytes, at);
  if (count > MAX_VARINT_BYTES) return Infinity;
  if (at + count > bytes.length) return undefined;
  let value = 0;
  for (let index = at + count - 1; index >= at; index--) value = 128 * value + ((bytes[index] ?? 0) & 127);
  return value;
}

export const varintOf = (value: number): Buffer =>
  value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of(128 + (value % 128)), varintOf(Math.floor(value / 128))]);

/** Reads `count` varints, one after another. */
export function readVarints(bytes: Buffer, start: number, count: number): FieldValue {
  const values: number[] = [];
  for (let at = start; values.length < count; at += varintBytes(bytes, at)) {
    const value = readVarint(bytes, at);
    if (value === undefined) return unavailable('outside_captured_bytes');
    if (value === Infinity) return unavailable('varint_too_long');
    values.push(value);
  }
  return available(count === 1 ? (values[0] ?? 0) : values);
}

/** Reads a float of 4 or 8 bytes. NaN and infinities are returned as strings, since JSON cannot hold them. */
export function readFloat(bytes: Buffer, endian: Endian): number | string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const value = bytes.length === 4 ? view.getFloat32(0, endian === 'little') : view.getFloat64(0, endian === 'little');
  return Number.isFinite(value) ? value : String(value);
}

/** UTF-8 up to the first zero byte. */
export function readText(bytes: Buffer): FieldValue {
  const end = bytes.indexOf(0);
  try {
    return available(utf8.decode(end < 0 ? bytes : bytes.subarray(0, end)));
  } catch {
    return unavailable('invalid_utf8');
  }
}

function readScalar(bytes: Buffer, { type, endian: given }: Field): Value {
  const endian = type.endsWith('be') ? 'big' : given;
  if (type === 'bool') return bytes[0] !== 0;
  if (type.startsWith('f')) return readFloat(bytes, endian);
  const value = readInteger(bytes, type.startsWith('i'), endian);
  return bytes.length === 8 ? String(value) : Number(value);
}

export function readField(packetBytes: Buffer, field: Field, baseOffset: number): FieldValue {
  const start = baseOffset + field.offset;
  if (field.type === 'varint') return readVarints(packetBytes, start, field.count);
  const bytes = packetBytes.subarray(start, start + fieldBytes(field));
  if (bytes.length < fieldBytes(field)) return unavailable('outside_captured_bytes');
  if (field.type === 'hex') return available(toHex(bytes));
  if (field.type === 'utf8') return readText(bytes);
  if (field.count === 1) return available(readScalar(bytes, field));
  return available(split(bytes, widthOf(field.type)).map((element) => readScalar(element, field)));
}
