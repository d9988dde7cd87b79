import { DateTime } from 'luxon';
import { DAY_MS } from './limits.js';

const LATEST_MS = 8.64e15;
const UNIT_MS = new Map([
  ['ms', 1],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
  ['d', DAY_MS],
  ['w', 7 * DAY_MS],
]);

/** The usual spelling, which `Date.parse` reads ten times as fast as Luxon. It would move 30 February into March. */
const USUAL_ISO = /^\d{4}-\d\d-(\d\d)[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(Z|[+-]\d\d:\d\d)?$/;

function parseUsualIso(text: string): number | undefined {
  const [, day, zone] = USUAL_ISO.exec(text) ?? [];
  if (!day || (day > '28' && new Date(text.slice(0, 10)).getUTCDate() !== Number(day))) return undefined;
  return Date.parse((text[10] === 'T' ? text : text.replace(' ', 'T')) + (zone ? '' : 'Z')) || undefined;
}

/** Reads Unix ms or ISO 8601. A time without an offset is UTC, so that the host's zone never matters. */
export function parseInstant(value: unknown): number | undefined {
  if (typeof value === 'number') return value >= 0 && value <= LATEST_MS ? value : undefined;
  if (typeof value !== 'string') return undefined;
  const usual = parseUsualIso(value);
  if (usual) return parseInstant(usual);
  if (/^\d+$/.test(value)) return parseInstant(Number(value));
  // Without a date, Luxon would assume today.
  if (!/^\d{4}-?\d\d-?\d\d/.test(value)) return undefined;
  return parseInstant(DateTime.fromISO(value.replace(' ', 'T'), { zone: 'utc' }).toMillis());
}

/** Reads an instant, an age such as `5m` counted back from `now`, or `today` or `yesterday` for that local midnight. */
export function parseInstantOrAge(text: string, now: number): number | undefined {
  const daysBack = ['today', 'yesterday'].indexOf(text.trim().toLowerCase());
  if (daysBack >= 0) return new Date(now).setHours(-24 * daysBack, 0, 0, 0);
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.trim()) ?? [];
  const unitMs = UNIT_MS.get(unit ?? '');
  return unitMs ? Math.max(0, Math.round(now - Number(amount) * unitMs)) : parseInstant(text.trim());
}
