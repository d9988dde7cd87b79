import { toHex } from '../bytes.js';
import {
  available,
  type FieldValue,
  readFloat,
  readInteger,
  readText,
  readVarints,
  unavailable,
  type Value,
} from '../fields.js';
import type { LayoutField, Structure } from './layout-file.js';

const FIXED_WIDTHS = new Map([
  ['byte', 1],
  ['biguint', 8],
  ['bigint', 8],
]);
const DEFAULT_WIDTHS = new Map([
  ['uint', 4],
  ['int', 4],
  ['float', 4],
  ['double', 8],
]);

/** A field's width in bytes. `rest` is the number of bytes left in the enclosing structure. */
export function widthOf({ type, length }: LayoutField, rest: number): number {
  return FIXED_WIDTHS.get(type) ?? length ?? DEFAULT_WIDTHS.get(type) ?? rest;
}

function setBits(bytes: Buffer): number[] {
  return [...bytes].flatMap((byte, index) =>
    [0, 1, 2, 3, 4, 5, 6, 7].filter((bit) => (byte >> bit) & 1).map((bit) => index * 8 + bit),
  );
}

export function readValue(bytes: Buffer, { type, format }: LayoutField): FieldValue {
  const endian = format?.add_le === false ? 'big' : 'little';
  switch (type) {
    case 'byte':
    case 'uint':
    case 'int': {
      if (bytes.length < 1 || bytes.length > 8) return unavailable('unsupported_field_type');
      const value = readInteger(bytes, type === 'int', endian);
      return available(Number.isSafeInteger(Number(value)) ? Number(value) : String(value));
    }
    case 'biguint':
    case 'bigint':
      return available(String(readInteger(bytes, type === 'bigint', endian)));
    case 'varint':
      return readVarints(bytes, 0, 1);
    case 'float':
    case 'double':
      return bytes.length === 4 || bytes.length === 8
        ? available(readFloat(bytes, endian))
        : unavailable('invalid_float_width');
    case 'string':
      return readText(bytes);
    case 'bytes':
      return available(toHex(bytes));
    case 'bitset':
      return available(setBits(bytes));
    default:
      return unavailable('unsupported_field_type');
  }
}

type Enum = Structure['enums'][number];
const namesByNumber = new WeakMap<Enum, Map<string, string[]>>();

/** An enum's values may map numbers to names, names to numbers, or both. */
function indexOf(definition: Enum): Map<string, string[]> {
  const index = namesByNumber.get(definition) ?? new Map<string, string[]>();
  if (index.size > 0) return index;
  for (const [key, value] of Object.entries(definition.values)) {
    const [given, name] = typeof value === 'string' ? [key, value] : [String(value), key];
    const number = /^0x[\da-f]+$/i.test(given) ? String(BigInt(given)) : given;
    const names = index.get(number) ?? [];
    if (!names.includes(name) && names.length < 16) index.set(number, [...names, name]);
  }
  namesByNumber.set(definition, index);
  return index;
}

/** Returns the enum names and scaled value that a field's `format` asks for. `enums` is ordered innermost first. */
export function displayOf(value: Value, { format }: LayoutField, enums: Enum[]) {
  const definition = enums.find(({ name }) => name === format?.enum);
  const scaled = typeof value === 'number' && (format?.divisor !== undefined || format?.addend !== undefined);
  return {
    enumNames: definition && [value].flat().flatMap((number) => indexOf(definition).get(String(number)) ?? []),
    displayValue: scaled ? value / (format?.divisor ?? 1) + (format?.addend ?? 0) : undefined,
  };
}
