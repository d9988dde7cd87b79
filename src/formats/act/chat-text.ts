const MARKUP_START = '\x02';
const MARKUP_END = '\x03';
/** The kinds of markup that stand for a character: a line break, a fixed space and a hyphen. */
const MARKUP_TEXT = new Map([
  ['\x10', ' '],
  ['\x1d', ' '],
  ['\x1f', '-'],
]);

/** Private-use glyphs that spell something: digits, boxed letters, boxed numbers and instance numbers. */
const SPELLING_GLYPHS = [
  { first: 0xe060, last: 0xe069, spell: String },
  { first: 0xe071, last: 0xe08a, spell: (offset: number) => String.fromCharCode(0x41 + offset) },
  { first: 0xe08f, last: 0xe0ae, spell: String },
  { first: 0xe0b1, last: 0xe0b9, spell: (offset: number) => String(offset + 1) },
];

export const GLYPHS = /[\ue000-\uf8ff]/g;

/** A run is its start, a kind, a length, and that many bytes of which the last is its end. It may hold other ends. */
function endOfMarkup(text: string, start: number): number {
  // The log has a space where the length was a line feed, and fewer characters than bytes where they happened to be UTF-8.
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

/** Only the game's font can show its glyphs. Those that spell nothing are dropped. */
export function spellGlyphs(text: string): string {
  return text.replace(GLYPHS, (glyph) => {
    const code = glyph.charCodeAt(0);
    const range = SPELLING_GLYPHS.find(({ first, last }) => code >= first && code <= last);
    return range?.spell(code - range.first) ?? '';
  });
}
