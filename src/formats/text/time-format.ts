import { Info } from 'luxon';
import { quote } from '../../common/errors.js';
import { offsetMinutes } from '../time-zones.js';

/** A time as a log writes it, with whatever parts it has. */
export interface WrittenTime {
  year?: number;
  /** From 1. */
  month?: number;
  day?: number;
  /** Since midnight. */
  ms: number;
  offsetMinutes?: number;
  /** `ms` counts from the start of the program instead. */
  isElapsed?: true;
}

export type TimeReader = (text: string) => WrittenTime | undefined;

const OFFSET = String.raw`(?<offset>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)`;

/** The letters are those of Java, .NET and Luxon. Luxon's own parser would take longer than all the rest of an import. */
const TOKENS = new Map([
  ['yyyy', String.raw`(?<year>\d{4})`],
  ['yy', String.raw`(?<year>\d\d)`],
  ['MMM', String.raw`(?<month>\d\d?[月월]|\D+?)`],
  ['M', String.raw`(?<month>\d\d?)`],
  ['d', String.raw`(?<day>\d\d?)`],
  ['EEE', String.raw`\D+?`],
  ['H', String.raw`(?<hour>\d\d?)`],
  ['h', String.raw`(?<hour>\d\d?)`],
  ['m', String.raw`(?<minute>\d\d?)`],
  ['s', String.raw`(?<second>\d\d?)`],
  ['S', String.raw`(?<fraction>\d+)`],
  ['f', String.raw`(?<fraction>\d+)`],
  ['a', '(?<half>[AaPp])[Mm]'],
  ['Z', OFFSET],
  ['z', OFFSET],
]);

const ISO = new RegExp(
  String.raw`^(?:(?<year>\d{4})[-/.](?<month>\d\d)[-/.](?<day>\d\d)[T _-]+)?(?<hour>\d\d?):(?<minute>\d\d)` +
    String.raw`(?::(?<second>\d\d)(?:[.,:](?<fraction>\d+))?)? ?(?:(?<half>[AaPp])[Mm])? ?${OFFSET}?(?: [A-Z]{3,5})?$`,
);

/** Java writes a month's name in the player's language. */
const LOCALES = 'en de fr es it pt nl sv da nb ru uk tr pl cs hu fi ro zh'.split(' ');
let monthsByName: Map<string, number> | undefined;

function monthOf(text: string): number | undefined {
  if (text <= ':') return Number.parseInt(text, 10);
  const keyOf = (name: string) => name.toLowerCase().replace(/\.$/, '');
  const namesIn = (locale: string) =>
    [Info.monthsFormat('short', { locale }), Info.months('short', { locale }), Info.monthsFormat('long', { locale })]
      .flat()
      .map((name, index) => [keyOf(name), (index % 12) + 1] as const);
  monthsByName ??= new Map(namesIn('en'));
  if (!monthsByName.has(keyOf(text)) && monthsByName.size < 100)
    monthsByName = new Map(LOCALES.toReversed().flatMap(namesIn));
  return monthsByName.get(keyOf(text));
}

function timeOf(groups: Record<string, string | undefined> | undefined): WrittenTime | undefined {
  if (!groups) return undefined;
  const { year, month, day, hour = '0', minute = '0', second = '0', fraction = '', half, offset } = groups;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  if (hours > 24 || Number(minute) > 59 || Number(second) > 60) return undefined;
  return {
    year: year === undefined ? undefined : Number(year) + (year.length === 2 ? 2000 : 0),
    month: month === undefined ? undefined : monthOf(month),
    day: day === undefined ? undefined : Number(day),
    ms: ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000 + Number(fraction.slice(0, 3).padEnd(3, '0')),
    offsetMinutes: offset === undefined ? undefined : offset > ':' ? 0 : offsetMinutes(offset),
  };
}

/** Reads seconds, or `m:ss` or `h:mm:ss`, with any fraction. */
function readElapsed(text: string): WrittenTime | undefined {
  if (!/^\d{1,9}(?::\d\d){0,2}(?:\.\d+)?$/.test(text)) return undefined;
  const seconds = text.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  return { ms: Math.round(seconds * 1000), isElapsed: true };
}

/** Reads seconds, ms, µs or ns, told apart by size. A number below that of 1973 in seconds is some other count. */
function readUnix(text: string): WrittenTime | undefined {
  if (!/^\d{9,19}(?:\.\d+)?$/.test(text)) return undefined;
  const count = Number(text);
  const perMs = count < 1e11 ? 0.001 : count < 1e14 ? 1 : count < 1e17 ? 1000 : 1e6;
  // Division can fall just short of a whole millisecond.
  return { year: 1970, month: 1, day: 1, ms: Math.floor(count / perMs + 0.001), offsetMinutes: 0 };
}

function compileTimeFormat(format: string): TimeReader {
  if (format === 'elapsed') return readElapsed;
  const parts = new Set<string>();
  const source = format.replace(/'([^']*)'|([A-Za-z])\2*|\s+|./g, (token, quoted?: string, letter?: string) => {
    if (!letter || token === 'T') return token.trim() ? (quoted ?? token).replace(/\W/g, '\\$&') : String.raw`\s+`;
    const known = TOKENS.get(token) ?? TOKENS.get(token.slice(0, 3)) ?? TOKENS.get(letter);
    if (!known) throw new Error(`${quote(token)} is unknown. Use yyyy MM MMM dd EEE HH hh mm ss SSS a Z, and 'text'`);
    const part = /<(\w+)>/.exec(known)?.[1] ?? 'weekday';
    const hint = /^m$/i.test(letter) ? '. MM is the month, and mm the minute' : '';
    if (parts.has(part)) throw new Error(`${quote(token)} gives the ${part} a second time${hint}`);
    parts.add(part);
    // Seconds may always have a fraction.
    return letter === 's' && !/[Sf]/.test(format) ? String.raw`${known}(?:[.,](?<fraction>\d+))?` : known;
  });
  const regExp = new RegExp(`^${source}$`);
  return (text) => timeOf(regExp.exec(text)?.groups);
}

const MAX_TIME_LENGTH = 64;
/** The text up to and including the seconds, three digits of their fraction, and the rest. */
const AROUND_MS = /^(.*\d\d[.:]\d\d[.,:])(\d{3})(\d*)(\D.*|)$/;

/** A busy log has many lines a second, and reading each time in full would take a fifth of its import. */
function rememberingSecond(read: TimeReader): TimeReader {
  let last: { before: string; after: string; length: number; second: WrittenTime } | undefined;
  return (text) => {
    if (text.length === last?.length && text.startsWith(last.before) && text.endsWith(last.after)) {
      const ms = Number(text.slice(last.before.length, last.before.length + 3));
      if (ms >= 0) return { ...last.second, ms: last.second.ms + ms };
    }
    const time = read(text);
    const [, before, ms, , after = ''] = (time && AROUND_MS.exec(text)) ?? [];
    if (time && before && time.ms % 1000 === Number(ms)) {
      last = { before, after, length: text.length, second: { ...time, ms: time.ms - Number(ms) } };
    }
    return time;
  };
}

/** Tries each of the formats, and then the spellings that need none. */
export function timeReader(formats: string[]): TimeReader {
  const readers = [...formats.map(compileTimeFormat), (text: string) => timeOf(ISO.exec(text)?.groups), readUnix];
  return rememberingSecond((text) => {
    if (text.length > MAX_TIME_LENGTH) return undefined;
    for (const read of readers) {
      const time = read(text.trim());
      if (time) return time;
    }
    return undefined;
  });
}
