import { parseInstant } from '../common/time.js';

/** A timestamp is taken to be in another unit only if it falls between these dates when read in that unit. */
const [EARLIEST_MS, LATEST_MS] = [Date.UTC(2000, 0), Date.UTC(2100, 0)];

const OTHER_UNITS = [
  { name: 'seconds', perMs: 0.001, outcome: 'so they are dated 1970' },
  { name: 'microseconds', perMs: 1e3, outcome: 'so they are dated far ahead' },
  { name: 'nanoseconds', perMs: 1e6, outcome: 'to 16 digits, and have no date' },
].map(({ name, perMs, outcome }) => ({
  from: EARLIEST_MS * perMs,
  to: LATEST_MS * perMs,
  note: `Some timestamps look like Unix ${name}. They are stored as given, ${outcome}. Send milliseconds, not ${name}.`,
}));

/** What to tell the producer of a timestamp that is plainly not in milliseconds. */
export function timestampNote(timestamp: number): string | undefined {
  if (timestamp >= EARLIEST_MS && timestamp < LATEST_MS) return undefined;
  return OTHER_UNITS.find(({ from, to }) => timestamp >= from && timestamp < to)?.note;
}

/** Reads an event's timestamp. Nanoseconds are past the last date, but are taken like any other mistaken unit. */
export function parseTimestamp(value: unknown): number | undefined {
  const instant = parseInstant(value);
  if (instant !== undefined || typeof value === 'object') return instant;
  return /^\d+$/.test(String(value)) && timestampNote(Number(value)) ? Number(value) : undefined;
}
