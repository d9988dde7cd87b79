const MARKUP_START = '\x02';
const MARKUP_END = '\x03';
/** Markup kinds that represent a character: a line break, a non-breaking space and a hyphen. */
const MARKUP_TEXT = new Map([
  ['\x10', ' '],
  ['\x1d', ' '],
  ['\x1f', '-'],
]);

/** Private-use glyphs with a plain equivalent: digits, boxed letters, boxed numbers and instance numbers. */
const TEXT_GLYPHS = [
  { first: 0xe060, last: 0xe069, toText: String },
  { first: 0xe071, last: 0xe08a, toText: (offset: number) => String.fromCharCode(0x41 + offset) },
  { first: 0xe08f, last: 0xe0ae, toText: String },
  { first: 0xe0b1, last: 0xe0b9, toText: (offset: number) => String(offset + 1) },
];

export const GLYPHS = /[\ue000-\uf8ff]/g;

/** Markup is a start byte, a kind, a length, then that many bytes. The end byte is last, but may also occur earlier. */
function endOfMarkup(text: string, start: number): number {
  // The log writes a length of 0x0a as a space. Bytes that form valid UTF-8 make the text shorter than the length.
  const length = text[start + 2] === ' ' ? 0x0a : text.charCodeAt(start + 2);
  const declared = length < 0x80 ? text.lastIndexOf(MARKUP_END, start + 2 + length) : -1;
  return declared > start + 2 ? declared : text.indexOf(MARKUP_END, start + 3);
}

/** Removes the game's binary markup, which logs of 2019 keep. */
export function stripMarkup(text: string): string {
  let plain = '';
  let position = 0;
  for (let start = text.indexOf(MARKUP_START); start >= 0; start = text.indexOf(MARKUP_START, position)) {
    const end = endOfMarkup(text, start);
    if (end < 0) break;
    plain += text.slice(position, start) + (MARKUP_TEXT.get(text.charAt(start + 1)) ?? '');
    position = end + 1;
  }
  return plain + text.slice(position);
}

/** Replaces glyphs that only the game's font can show with plain characters, or drops them if there are none. */
export function replaceGlyphs(text: string): string {
  return text.replace(GLYPHS, (glyph) => {
    const code = glyph.charCodeAt(0);
    const range = TEXT_GLYPHS.find(({ first, last }) => code >= first && code <= last);
    return range?.toText(code - range.first) ?? '';
  });
}
