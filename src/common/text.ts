const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatBytes(bytes: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${BYTE_UNITS[power]}`;
}

/** Formats the time since the start of a fight as m:ss. */
export function formatElapsed(ms: number): string {
  const seconds = Math.floor(Math.abs(ms) / 1000);
  return `${ms < 0 ? '-' : ''}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** Reads a time since the start of a fight: seconds, m:ss or h:mm:ss, with any fraction. */
export function parseElapsed(text: string): number | undefined {
  if (!/^(\d+|(\d+:){1,2}\d\d)(\.\d+)?$/.test(text)) return undefined;
  return Math.round(1000 * text.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0));
}

/** False for a timestamp in nanoseconds, which is stored as given but which no `Date` can hold. */
export const hasDate = (timestamp: number) => !Number.isNaN(new Date(timestamp).getTime());

/** ISO 8601 in UTC, or the bare number if it has no date. */
export const formatInstant = (timestamp: number) =>
  hasDate(timestamp) ? new Date(timestamp).toISOString() : String(timestamp);

/** The day in this machine's time zone, as in 2026-03-01, or the bare number if it has no date. */
export function localDate(timestamp: number): string {
  return formatInstant(timestamp - (new Date(timestamp).getTimezoneOffset() || 0) * 60_000).replace(/T.*/, '');
}

/** Returns `stem` if it is not taken, or else `stem` with the lowest free number from 2 appended. */
export function freeName(stem: string, separator: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}${separator}${number}`;
  return name;
}

/**
 * Escapes markup, HTML, links, mentions and control characters in users' text. The text must not start a line: characters
 * that are special only there are left alone.
 */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/[\\`*_~[\]<>&|#$@{}^=]|:(?=\S)|(?<=www)\./gi, '\\$&')
    .replace(/[\r\n\u0085\u2028\u2029]+/g, ' ↵ ')
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ')
    .trim();
}

/** Text below U+0300, where the combining marks begin, is always composed. */
const MAY_COMPOSE = /[^\0-\u02ff]/;

/** The composed form (NFC), so that text that looks the same compares as equal. */
export const normalised = (text: string) => (MAY_COMPOSE.test(text) ? text.normalize() : text);

export const foldCase = (text: string) => normalised(text.toLowerCase());

/** The text itself, composed and decomposed, for looking it up among names that are stored as they came. */
export const normalForms = (text: string) => [...new Set([text, text.normalize('NFC'), text.normalize('NFD')])];

const decoder = new TextDecoder('utf-8', { fatal: true });

/** Decodes UTF-8 and drops any byte order mark. Returns undefined for invalid UTF-8. */
export function utf8Text(bytes: Uint8Array): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

/** Whether `text` is these pieces in order, with anything between them. Unlike a RegExp, it never backtracks. */
export function fitsWildcards([first = '', ...rest]: string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let end = first.length;
  for (const piece of rest) {
    const start = text.indexOf(piece, end);
    if (start === -1) return false;
    end = start + piece.length;
  }
  return end <= text.length - last.length;
}

/** A result's note, from the sentences that apply. Undefined if none does. */
export const joinNotes = (notes: (string | 0 | false | undefined)[]) => notes.filter(Boolean).join(' ') || undefined;
