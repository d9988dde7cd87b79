import {
  available,
  type Endian,
  type FieldValue,
  readFloat,
  readInteger,
  readText,
  split,
  toHex,
  unavailable,
  type Value,
} from './bytes.js';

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
