import { FIELD_TYPES, WRITTEN_TYPES } from '../../../packets/fields.js';
import { NUMBER_TYPES } from '../../../packets/framing/framing.js';
import { splitList } from '../../route.js';

/** A field as a layout has it. */
export type TypedField = {
  name: string;
  type: string;
  offset: number;
  count?: number;
  lengthPrefix?: string;
  afterHeader?: boolean;
  after?: string;
  divisor?: number;
};

const FIELD_PATTERN =
  /^(?:(?<name>.+?)\s*:\s*)?(?<type>[a-z]+\d*(?:be)?)(?:le)?\s*(?:\[(?<size>\w+)\])?\s*(?:@|\s)\s*(?:(?<base>.+?)\s*\+\s*)?(?<offset>0x[\da-f]+|0|[1-9]\d*)(?:\s*\/\s*(?<divisor>\d*\.?\d+))?$/i;

/** The layout types for text and bytes that run to the end. */
const TO_THE_END: Record<string, string> = { utf8: 'string', hex: 'bytes' };

export const FIELD_SYNTAX_HELP = `Write name: type @ offset, with commas between fields. Offsets count from the payload, in decimal or with 0x. The types are ${FIELD_TYPES.join(', ')}. u16be is big-endian, f32[3] a list, utf8[u8] text behind its length, @ 14 / 10 divides by ten, and @ id+2 counts from the end of the field id.`;

function parseField(text: string, fallbackName: string): TypedField | undefined {
  const {
    name = fallbackName,
    type: written = '',
    size,
    base,
    offset,
    divisor,
  } = FIELD_PATTERN.exec(text)?.groups ?? {};
  const type = WRITTEN_TYPES.find((known) => known === written.toLowerCase());
  const lengthPrefix = NUMBER_TYPES.find((known) => known === size?.toLowerCase());
  if (!type || (size && !lengthPrefix && !(Number(size) > 0))) return undefined;
  return {
    name,
    type: (!size && TO_THE_END[type]) || type,
    offset: Number(offset),
    count: Number(size) || undefined,
    lengthPrefix,
    afterHeader: base === 'header' || undefined,
    after: base === 'header' ? undefined : base,
    divisor: divisor ? Number(divisor) : undefined,
  };
}

/** Parses `hp: u32 @ 0x24, name: utf8[16] @ 40`. */
export function parseFields(text: string): { fields: TypedField[]; invalid: string[] } {
  const fields: TypedField[] = [];
  const invalid: string[] = [];
  for (const item of splitList(text)) {
    const field = parseField(item, `field${fields.length + 1}`);
    if (field) fields.push(field);
    else invalid.push(item);
  }
  return { fields, invalid };
}

/** Writes a field that a tool found as a person would type it. */
export function fieldText({ name, type, offset, count, lengthPrefix, afterHeader, divisor }: TypedField): string {
  const size = lengthPrefix ?? count;
  return `${name}: ${type}${size ? `[${size}]` : ''} @ ${afterHeader ? 'header+' : ''}${offset}${divisor ? ` / ${divisor}` : ''}`;
}
