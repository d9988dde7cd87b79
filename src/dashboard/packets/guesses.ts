import { FIELD_TYPES, type Field } from '../../packets/fields.js';
import { itemsOf } from '../route.js';

const FORM = /^(?:(.+?)\s*:\s*)?([a-z]+\d*)(be|le)?\s*(?:\[(\d+)\])?\s*(?:@|\s)\s*(0x[\da-f]+|\d+)$/i;

export const GUESS_HELP = `Write name: type @ offset. The types are ${FIELD_TYPES.join(', ')}; u16be is big-endian, and f32[3] a list.`;

const isType = (text: string): text is Field['type'] => FIELD_TYPES.some((type) => type === text);

/** Reads `hp: u32 @ 0x24, name: utf8[16] @ 40`. */
export function parseGuesses(text: string): { fields: Field[]; unread: string[] } {
  const fields: Field[] = [];
  const unread: string[] = [];
  for (const guess of itemsOf(text)) {
    const [, name, written = '', endian, count = 1, offset] = FORM.exec(guess) ?? [];
    const type = written.toLowerCase();
    if (!isType(type)) unread.push(guess);
    else
      fields.push({
        name: name ?? `field${fields.length + 1}`,
        type,
        offset: Number(offset),
        count: Number(count) || 1,
        endian: endian?.toLowerCase() === 'be' ? 'big' : 'little',
      });
  }
  return { fields, unread };
}
