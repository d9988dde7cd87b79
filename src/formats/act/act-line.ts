import { AfterlogError, quote } from '../../common/errors.js';
import { actorIdOf, hexId } from './ffxiv.js';

const TYPE = /^\d{1,4}$/;
// Without an offset, the time would depend on the host's zone.
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const HASH = /^([0-9a-f]{16}){1,2}$/;
const HEX = /^[0-9a-f]{1,8}$/i;
/** A plugin whose clock is not set yet writes 1970 or year 1. */
const EARLIEST_MS = Date.UTC(2000, 0);

/** Lax about the time, so that one in another spelling is reported as that, and not as an unknown format. */
export const looksLikeActLine = (text: string) => /^\d{1,4}\|[\d./-]{8,10}[T ]\d\d?[:.]\d\d[^|]*\|/.test(text);

function parseTime(text: string): number {
  const timestamp = TIME.test(text) ? Date.parse(text) : Number.NaN;
  if (timestamp >= EARLIEST_MS) return timestamp;
  throw new AfterlogError('malformed_input', `${quote(text)} is not a time since 2000 in ISO 8601 with a UTC offset.`);
}

/** Some locales write a decimal comma. */
export function parseDecimal(text: string): number | undefined {
  const value = text === '' ? Number.NaN : Number(text.replace(',', '.'));
  return Number.isFinite(value) ? value : undefined;
}

/** One line, split. Indexes count from 0 = type and 1 = time. A blank or missing field reads as undefined. */
export class ActLine {
  readonly type: number;
  readonly timestamp: number;
  /** Without the hash. */
  readonly fields: string[];
  /** With the hash, if there is one. This tells the layouts apart. */
  readonly length: number;
  readonly hashLength: number;

  constructor(text: string) {
    this.fields = text.trimEnd().split('|');
    this.length = this.fields.length;
    const [type = '', time = ''] = this.fields;
    if (!TYPE.test(type) || this.length < 3) {
      throw new AfterlogError('malformed_input', `An ACT line is "type|time|fields", unlike ${quote(text)}.`);
    }
    this.type = Number(type);
    this.timestamp = parseTime(time);
    const last = this.fields.at(-1) ?? '';
    this.hashLength = HASH.test(last) ? last.length : 0;
    if (this.hashLength > 0) this.fields.pop();
  }

  /** Throws unless the line reaches this index. */
  require(index: number): void {
    if (index >= this.fields.length) this.refuse(index, 'is missing');
  }

  refuse(index: number, fault: string): never {
    throw new AfterlogError('malformed_input', `Field ${index} of this type ${this.fields[0]} line ${fault}.`);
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
    return this.hex(index) ?? this.refuse(index, `should be hexadecimal, not ${quote(this.fields[index] ?? '')}`);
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
