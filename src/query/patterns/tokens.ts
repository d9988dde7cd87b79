import { VARIED } from './shapes.js';

// The second step of grouping: tells a message's values from its fixed words by how they look.

export const WILDCARD = '<*>';

export interface Token {
  /** The word or punctuation mark, or `WILDCARD` for a value. Messages with the same keys have the same pattern. */
  key: string;
  /** As it is shown, after any space. A value stays as it was written until a message with another one is seen. */
  text: string;
}

const MAX_TOKENS = 80;

/** Chinese and Japanese put no spaces around a value. */
const UNSPACED = String.raw`\u3040-\u30ff\u3400-\u9fff`;
const PUNCTUATION = String.raw`=:,;#|()[\]{}<>"'\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f`;
const QUOTED = String.raw`(?<==\s?)(?:"[^"]*"|'[^']*')|(?<!\w)(?:"[^"\s]*"|'[^'\s]*')`;
const ADDRESS = String.raw`(?:[a-z]{2,10}:\/\/|\b[a-z]:[\\/])[^\s"'<>,)\]]*`;
const WORD = String.raw`(?:[^\s.${PUNCTUATION}${UNSPACED}]|\.(?![\s.]|$))+`;
const PIECE = new RegExp(String.raw`\s*(?:${QUOTED}|${ADDRESS}|[${UNSPACED}]+|\.{2,}|${WORD}|\S)`, 'gi');

const VALUE = new RegExp(
  [
    `[\\d${VARIED}]`,
    `^["'].`,
    // Paths, and the names of hosts, packages and files.
    String.raw`^[./~]*\/\w|\/.*\/|\\\w`,
    String.raw`\w\.[\w-]+\.\w|\w\.[a-z]{2,4}$`,
    '^[a-fA-F]{8,}$',
    '^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$',
  ].join('|'),
);
const EXCEPTION_NAME = /^[\w.]+(?:Exception|Error)$/;
const UNIT = /^(?:[kmgt]i?b|b|bytes?|[nuµm]?s|secs?|(?:milli)?seconds?|mins?|minutes?)$/i;

/** One letter for what a piece is: a value, a unit, a byte in hexadecimal or a word. Punctuation stands for itself. */
function symbolOf(piece: string): string {
  if (VALUE.test(piece) && !EXCEPTION_NAME.test(piece)) return 'v';
  if (UNIT.test(piece)) return 'u';
  if (/^[a-f]{2}$/i.test(piece)) return 'h';
  return /^\W$/.test(piece) ? piece : 'w';
}

/** Over those letters, what makes one token. One value may be `3 KB`, `1, 2, 3`, `ab:0f:cd` or `1190 bytes (1.2 KB)`. */
const TOKEN = /(?<value>(?:<(?=vu)|(?:h:)+)?v(?:u|[:,;#|]*v|:h|\((?:vu?)?\)|\[v\])*)|./gs;

const spaceBefore = (text: string) => (/^\s/.test(text) ? ' ' : '');
const unitAfter = (text: string) => {
  const last = text.slice(text.lastIndexOf(' ') + 1);
  return last !== text.trimStart() && UNIT.test(last) ? ` ${last}` : '';
};

/** The token for a place at which messages have either of two values. It keeps a unit that both have. */
export function eitherOf(a: string, b: string): Token {
  const unit = unitAfter(a);
  return { key: WILDCARD, text: spaceBefore(a) + WILDCARD + (unit === unitAfter(b) ? unit : '') };
}

/** Takes the text of a shape. */
export function tokenise(shape: string): Token[] {
  const pieces = shape.match(PIECE) ?? [];
  const symbols = pieces.map((piece) => symbolOf(piece.trimStart())).join('');
  const tokens: Token[] = [];
  for (const { 0: span, index, groups } of symbols.matchAll(TOKEN)) {
    const written = pieces.slice(index, index + span.length).join('');
    const text = spaceBefore(written) + written.trimStart();
    if (text.includes(VARIED)) tokens.push(eitherOf(text, text));
    else tokens.push({ key: groups?.value ? WILDCARD : text.trimStart(), text });
    if (tokens.length === MAX_TOKENS) break;
  }
  return tokens;
}
