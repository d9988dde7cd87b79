import type { Field } from '../../packets/fields.js';

const WIDTHS: Record<Field['type'], number> = {
  u8: 1,
  i8: 1,
  u16: 2,
  i16: 2,
  u32: 4,
  i32: 4,
  u64: 8,
  i64: 8,
  f32: 4,
  f64: 8,
  bool: 1,
  hex: 1,
  utf8: 1,
};
const FORM = /^(?:(.+?)\s*:\s*)?([a-z]+\d*)(be|le)?\s*(?:\[(\d+)\])?\s*(?:@|\s)\s*(0x[\da-f]+|\d+)$/i;

export const GUESS_HELP = `Write name: type @ offset. The types are ${Object.keys(WIDTHS).join(', ')}; u16be is big-endian, and f32[3] a list.`;

const isType = (text: string): text is Field['type'] => Object.hasOwn(WIDTHS, text);

export const lengthOf = ({ type, count }: Field) => WIDTHS[type] * count;

/** Reads `hp: u32 @ 0x24, name: utf8[16] @ 40`. */
export function parseGuesses(text: string): { fields: Field[]; unread: string[] } {
  const fields: Field[] = [];
  const unread: string[] = [];
  for (const guess of text
    .split(',')
    .map((part) => part.trim())
    .filter(Boolean)) {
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
