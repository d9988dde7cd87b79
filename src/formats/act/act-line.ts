import { quote } from '../../common/errors.js';
import { malformedInput } from '../format.js';
import { actorIdOf, hexId } from './ffxiv.js';

const TYPE = /^\d{1,4}$/;
// The UTC offset is required: without it, the time would depend on the host's time zone.
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const HASH = /^([0-9a-f]{16}){1,2}$/;
const HEX = /^[0-9a-f]{1,8}$/i;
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
  /** The fields, excluding the trailing hash. */
  readonly fields: string[];
  /** The number of fields including the hash, which distinguishes the layouts of different log versions. */
  readonly length: number;
  readonly hashLength: number;

  constructor(text: string) {
    this.fields = text.trimEnd().split('|');
    this.length = this.fields.length;
    const [type = '', time = ''] = this.fields;
    if (!TYPE.test(type) || this.length < 3) {
      throw malformedInput(`An ACT line is "type|time|fields", not ${quote(text)}.`);
    }
    this.type = Number(type);
    this.timestamp = parseTime(time);
    const last = this.fields.at(-1) ?? '';
    this.hashLength = HASH.test(last) ? last.length : 0;
    if (this.hashLength > 0) this.fields.pop();
  }

  require(index: number): void {
    if (index >= this.fields.length) this.fail(index, 'is missing');
  }

  fail(index: number, reason: string): never {
    throw malformedInput(`Field ${index} of this type ${this.fields[0]} line ${reason}.`);
  }

  text(index: number): string | undefined {
    return this.fields[index] || undefined;
  }

  decimal(index: number): number | undefined {
    return parseDecimal(this.fields[index] ?? '');
  }

  hex(index: number): number | undefined {
    const text = this.fields[index] ?? '';
    return HEX.test(text) ? Number.parseInt(text, 16) : undefined;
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
    return this.fields[index] ? actorIdOf(this.requiredHex(index)) : undefined;
  }
}
