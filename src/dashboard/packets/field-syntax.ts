import { FIELD_TYPES, type Field } from '../../packets/fields.js';
import { splitList } from '../route.js';

const FIELD_PATTERN = /^(?:(.+?)\s*:\s*)?([a-z]+\d*)(be|le)?\s*(?:\[(\d+)\])?\s*(?:@|\s)\s*(0x[\da-f]+|\d+)$/i;

export const FIELD_SYNTAX_HELP = `Write name: type @ offset. The types are ${FIELD_TYPES.join(', ')}; u16be is big-endian, and f32[3] a list.`;

const isType = (text: string): text is Field['type'] => FIELD_TYPES.some((type) => type === text);

/** Parses `hp: u32 @ 0x24, name: utf8[16] @ 40`. */
export function parseFields(text: string): { fields: Field[]; invalid: string[] } {
  const fields: Field[] = [];
  const invalid: string[] = [];
  for (const item of splitList(text)) {
    const [, name, written = '', endian, count = 1, offset] = FIELD_PATTERN.exec(item) ?? [];
    const type = written.toLowerCase();
    if (!isType(type)) invalid.push(item);
    else
      fields.push({
        name: name ?? `field${fields.length + 1}`,
        type,
        offset: Number(offset),
        count: Number(count) || 1,
        endian: endian?.toLowerCase() === 'be' ? 'big' : 'little',
      });
  }
  return { fields, invalid };
}
