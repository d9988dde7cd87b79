import { DateTime, FixedOffsetZone, Info, type Zone } from 'luxon';
import { AfterlogError, quote } from '../common/errors.js';

/** How far out of order lines may be written. */
const DISORDER_MS = 5000;

/** Parses a UTC offset in hours, such as `-4`, `5.5`, `+0530` or `+05:30`. */
export function offsetMinutes(text: string): number {
  const [hours = 0, minutes = 0] = text
    .replace(/^[+-]/, '')
    .replace(/^(\d\d)(\d\d)$/, '$1:$2')
    .split(':')
    .map(Number);
  return (text.startsWith('-') ? -1 : 1) * Math.round(hours * 60 + minutes);
}

export function zoneNamed(name: string): Zone {
  const isOffset = /^[+-]?[01]?\d(\.\d+|:[0-5]\d)?$|^[+-][01]\d[0-5]\d$/.test(name);
  const zone = isOffset ? FixedOffsetZone.instance(offsetMinutes(name)) : Info.normalizeZone(name);
  if (zone.isValid) return zone;
  const remedy = 'Give an IANA name such as Europe/Paris or a UTC offset such as +02:00.';
  throw new AfterlogError('invalid_argument', `Unknown time zone ${quote(name)}. ${remedy}`);
}

/** The instants that a local time can mean, earliest first: two when clocks go back, and none for an invalid date. */
export function instantsOf(time: Parameters<typeof DateTime.fromObject>[0], zone: Zone): number[] {
  const local = DateTime.fromObject(time, { zone });
  const instants = local.isValid ? local.getPossibleOffsets().map((possible) => possible.toMillis()) : [];
  return instants.sort((a, b) => a - b);
}

/** Of the instants that a local time can mean, the first that does not go back from the previous line's. */
export function firstSince(previous: number | undefined, instants: number[]): number | undefined {
  return instants.find((at) => previous === undefined || at > previous - DISORDER_MS) ?? instants.at(-1);
}
