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
] as const;
type FieldType = (typeof FIELD_TYPES)[number];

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

const widthOf = (type: FieldType) =>
  type === 'bool' || type === 'hex' || type === 'utf8' ? 1 : Number(type.slice(1)) / 8;

export const fieldBytes = ({ type, count }: Pick<Field, 'type' | 'count'>) => widthOf(type) * count;

export function readInteger(bytes: Buffer, signed: boolean, endian: Endian): bigint {
  const append = (value: bigint, byte: number) => (value << 8n) | BigInt(byte);
  const value = endian === 'big' ? bytes.reduce(append, 0n) : bytes.reduceRight(append, 0n);
  return signed ? BigInt.asIntN(bytes.length * 8, value) : value;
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

function readScalar(bytes: Buffer, { type, endian }: Field): Value {
  if (type === 'bool') return bytes[0] !== 0;
  if (type === 'f32' || type === 'f64') return readFloat(bytes, endian);
  const value = readInteger(bytes, type.startsWith('i'), endian);
  return bytes.length === 8 ? String(value) : Number(value);
}

export function readField(packetBytes: Buffer, field: Field, baseOffset: number): FieldValue {
  const start = baseOffset + field.offset;
  const bytes = packetBytes.subarray(start, start + fieldBytes(field));
  if (bytes.length < fieldBytes(field)) return unavailable('outside_captured_bytes');
  if (field.type === 'hex') return available(toHex(bytes));
  if (field.type === 'utf8') return readText(bytes);
  if (field.count === 1) return available(readScalar(bytes, field));
  return available(split(bytes, widthOf(field.type)).map((element) => readScalar(element, field)));
}
