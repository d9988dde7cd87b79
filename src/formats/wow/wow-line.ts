import { quote } from '../../common/errors.js';
import { malformedInput } from '../format.js';
import type { WowClock } from './wow-clock.js';

const SEPARATOR = '  ';
const EVENT = /^[A-Z][A-Z_]{2,63}(?=,|$)/;
const INTEGER = /^-?\d+$/;
/** An emote's text comes after this many fields. It is unquoted and may contain commas. */
const EMOTE_FIELDS = 5;

export const isNumericGuid = (text = '') => text.length === 18 && text.startsWith('0x');

/** Accepts dates loosely, so that a misspelt date is reported as such and not as an unknown format. */
export function looksLikeWowLine(text: string): boolean {
  const stamp = /^[\d./-]{3,10} \d\d?:\d\d:\d\d\S* {2}/.exec(text)?.[0];
  return stamp !== undefined && EVENT.test(text.slice(stamp.length));
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    if (text[at - 1] !== '\\' && (at + 1 === text.length || text[at + 1] === ',')) return at;
  }
  throw malformedInput(`The name ${quote(text.slice(opening + 1))} has no closing quote.`);
}

function splitFields(text: string, maxSplits: number): string[] {
  const fields: string[] = [];
  let start = 0;
  while (start <= text.length) {
    if (fields.length === maxSplits) return [...fields, text.slice(start)];
    if (text[start] === '"') {
      const end = closingQuote(text, start);
      fields.push(text.slice(start + 1, end).replaceAll('\\"', '"'));
      start = end + 2;
    } else {
      const comma = text.indexOf(',', start);
      const end = comma < 0 ? text.length : comma;
      fields.push(text.slice(start, end));
      start = end + 1;
    }
  }
  return fields;
}

/** A line split into fields. Field 0 is the event's name. */
export class WowLine {
  readonly event: string;
  readonly fields: string[];
  readonly timestamp: number;
  /** Client 3.3.5 writes GUIDs as hexadecimal numbers. Its hits and heals have no advanced block and fewer amounts. */
  readonly hasNumericGuids: boolean;

  constructor(text: string, clock: WowClock) {
    const gap = text.indexOf(SEPARATOR);
    const body = text.slice(gap + SEPARATOR.length).trimEnd();
    const event = gap < 0 ? undefined : EVENT.exec(body)?.[0];
    if (!event) {
      throw malformedInput(`A combat log line is "date time  EVENT,fields", not ${quote(text)}.`);
    }
    this.event = event;
    this.fields = splitFields(body, event === 'EMOTE' ? EMOTE_FIELDS : Number.POSITIVE_INFINITY);
    this.hasNumericGuids = isNumericGuid(this.fields[1]);
    this.timestamp = clock.read(text.slice(0, gap));
  }

  fail(index: number, expected: string): never {
    const found = this.fields[index];
    const reason = found === undefined ? 'is missing' : `should be ${expected}, not ${quote(found)}`;
    throw malformedInput(`Field ${index} of this ${this.event} line ${reason}.`);
  }

  text(index: number): string | undefined {
    const text = this.fields[index] ?? this.fail(index, 'text');
    return text === 'nil' || text === '' ? undefined : text;
  }

  integer(index: number): number {
    const text = this.fields[index] ?? '';
    return INTEGER.test(text) ? Number(text) : this.fail(index, 'a whole number');
  }

  decimal(index: number): number {
    const value = Number(this.fields[index] || Number.NaN);
    return Number.isFinite(value) ? value : this.fail(index, 'a number');
  }

  isFlag(index: number): boolean {
    const text = this.fields[index];
    return text === 'nil' || text === '1';
  }

  /** Reads an amount for which 0 and -1 mean none. */
  positive(index: number): number | undefined {
    const value = this.integer(index);
    return value > 0 ? value : undefined;
  }

  flag(index: number): boolean {
    return this.isFlag(index) ? this.fields[index] === '1' : this.fail(index, '1 or nil');
  }

  guid(index: number): string | undefined {
    const text = this.text(index);
    if (text === undefined || text === '0000000000000000' || text === '0x0000000000000000') return undefined;
    return text.includes('-') || isNumericGuid(text) ? text : this.fail(index, 'a GUID');
  }
}
