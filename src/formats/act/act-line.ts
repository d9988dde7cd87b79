import { quote } from '../../common/errors.js';
import { malformedInput } from '../format.js';
import { actorIdOf, hexId } from './ffxiv.js';

const TYPE = /^\d{1,4}$/;
// The UTC offset is required: without it, the time would depend on the host's time zone.
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const HASH = /^([0-9a-f]{16}){1,2}$/;
const BAR = '|'.charCodeAt(0);
const MINUS = '-'.charCodeAt(0);
const POINT = '.'.charCodeAt(0);
/** 99 for a character that is no digit. */
const DIGIT_OF_CODE = Uint8Array.from({ length: 128 }, (_, code) => {
  const digit = Number.parseInt(String.fromCharCode(code), 16);
  return Number.isNaN(digit) ? 99 : digit;
});
/** Earlier times are invalid: a plugin whose clock is not set yet writes 1970 or year 1. */
const EARLIEST_MS = Date.UTC(2000, 0);

/** Accepts times loosely, so that a misspelt time is reported as such and not as an unknown format. */
export const looksLikeActLine = (text: string) => /^\d{1,4}\|[\d./-]{8,10}[T ]\d\d?[:.]\d\d[^|]*\|/.test(text);

function parseTime(text: string): number {
  const timestamp = TIME.test(text) ? Date.parse(text) : Number.NaN;
  if (timestamp >= EARLIEST_MS) return timestamp;
  throw malformedInput(`${quote(text)} is not a time since 2000 in ISO 8601 with a UTC offset.`);
}

/** Some locales write a decimal comma. */
export function parseDecimal(text: string): number | undefined {
  const value = text === '' ? Number.NaN : Number(text.replace(',', '.'));
  return Number.isFinite(value) ? value : undefined;
}

/** A line split into fields. Field 0 is the type and field 1 the time. A blank or missing field is undefined. */
export class ActLine {
  readonly type: number;
  readonly timestamp: number;
  /** The number of fields including the hash, which distinguishes the layouts of different log versions. */
  readonly length: number;
  readonly hashLength: number;
  readonly #text: string;
  /** Where each field begins, and where one more would. Most fields of most lines are never read, so none is cut out yet. */
  readonly #starts = [0];
  readonly #count: number;
  #fields: string[] | undefined;

  constructor(given: string) {
    const text = given.trimEnd();
    for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) === BAR) this.#starts.push(at + 1);
    this.#text = text;
    this.length = this.#starts.push(text.length + 1) - 1;
    const type = this.#cut(0);
    if (!TYPE.test(type) || this.length < 3) {
      throw malformedInput(`An ACT line is "type|time|fields", not ${quote(given)}.`);
    }
    this.type = Number(type);
    this.timestamp = parseTime(this.#cut(1));
    const last = this.#cut(this.length - 1);
    this.hashLength = HASH.test(last) ? last.length : 0;
    this.#count = this.length - Math.sign(this.hashLength);
  }

  /** The fields, excluding the trailing hash. */
  get fields(): string[] {
    this.#fields ??= this.#text.split('|', this.#count);
    return this.#fields;
  }

  require(index: number): void {
    if (index >= this.#count) this.fail(index, 'is missing');
  }

  fail(index: number, reason: string): never {
    throw malformedInput(`Field ${index} of this type ${this.fields[0]} line ${reason}.`);
  }

  text(index: number): string | undefined {
    return (index < this.#count && this.#cut(index)) || undefined;
  }

  decimal(index: number): number | undefined {
    return this.#digits(index, 10) ?? parseDecimal(this.text(index) ?? '');
  }

  /** A coordinate, to two decimal places. Old logs give seven digits, which would take twice the room on disk. */
  coordinate(index: number): number | undefined {
    const value = this.#plainDecimal(index) ?? parseDecimal(this.text(index) ?? '');
    // Adding zero turns -0 into 0.
    return value === undefined ? undefined : Math.round(value * 100) / 100 + 0;
  }

  hex(index: number): number | undefined {
    return this.#digits(index, 16);
  }

  requiredHex(index: number): number {
    return this.hex(index) ?? this.fail(index, `should be hexadecimal, not ${quote(this.fields[index] ?? '')}`);
  }

  /** The id of an action, a status or a sequence. */
  id(index: number): string | undefined {
    const value = this.hex(index);
    return value === undefined ? undefined : hexId(value);
  }

  actorId(index: number): string | undefined {
    return this.text(index) ? actorIdOf(this.requiredHex(index)) : undefined;
  }

  #cut(index: number): string {
    return this.#text.slice(this.#starts[index], (this.#starts[index + 1] ?? 0) - 1);
  }

  /** A field such as `-12.34`, read in place: most lines have two or four of them. */
  #plainDecimal(index: number): number | undefined {
    const [start, end] = [this.#starts[index] ?? 0, (this.#starts[index + 1] ?? 0) - 1];
    if (index >= this.#count || end > start + 12) return undefined;
    const isNegative = this.#text.charCodeAt(start) === MINUS;
    let value: number | undefined;
    let divisor = 0;
    for (let at = isNegative ? start + 1 : start; at < end; at++) {
      const code = this.#text.charCodeAt(at);
      const digit = DIGIT_OF_CODE[code] ?? 10;
      if (digit < 10) {
        value = (value ?? 0) * 10 + digit;
        divisor *= 10;
      } else if (code === POINT && divisor === 0) divisor = 1;
      else return undefined;
    }
    return value && (isNegative ? -value : value) / (divisor || 1);
  }

  /** A field of one to eight digits. */
  #digits(index: number, radix: number): number | undefined {
    const [start, end] = [this.#starts[index] ?? 0, (this.#starts[index + 1] ?? 0) - 1];
    if (index >= this.#count || end <= start || end > start + 8) return undefined;
    let value = 0;
    for (let at = start; at < end; at++) {
      const digit = DIGIT_OF_CODE[this.#text.charCodeAt(at)] ?? radix;
      if (digit >= radix) return undefined;
      value = value * radix + digit;
    }
    return value;
  }
}
