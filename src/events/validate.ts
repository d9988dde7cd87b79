import { AfterlogError, quote } from '../common/errors.js';
import { stringifyJson } from '../common/json.js';
import { KiB, LIMITS } from '../common/limits.js';
import { isDerived, kindOf } from './catalog.js';
import { isData, isKind, KINDS, type NewEvent } from './event.js';
import { parseTimestamp } from './timestamp-units.js';

export interface EventDefaults {
  timestamp: number;
  source: string;
  imported?: boolean;
}

// `id` and `imported` are allowed so that an export can be fed back in.
export const ENVELOPE_KEYS = new Set(['type', 'timestamp', 'source', 'kind', 'subject', 'data', 'id', 'imported']);
const ENVELOPE_BYTES = 90;
/** JSON text is at most this many times longer than `measure` estimates. `\u0000` is the worst case. */
const WORST_EXPANSION = 6;

const invalid = (message: string) => new AfterlogError('invalid_event', message);

export function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && value.length <= LIMITS.nameLength && value.isWellFormed();
}

export const NAME_RULE = `a string of 1 to ${LIMITS.nameLength} characters`;

/** Checks that a value is JSON within the depth limit, and estimates its length. It is NaN if there is a BigInt. */
function measure(value: unknown, depth: number): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value === 'number') {
    if (Number.isFinite(value)) return 6;
    throw invalid(`"data" holds ${value}, which is not a finite number. Send it as a string.`);
  }
  if (value === null || value === undefined || typeof value === 'boolean') return 5;
  if (typeof value === 'bigint') return Number.NaN;
  if (typeof value !== 'object') throw invalid(`"data" holds a ${typeof value}, which JSON cannot carry.`);
  if (depth > LIMITS.eventDepth) throw invalid(`The event is nested deeper than ${LIMITS.eventDepth} levels.`);
  let bytes = 2;
  if (Array.isArray(value)) for (const item of value) bytes += measure(item, depth + 1);
  else if (isData(value)) for (const key in value) bytes += key.length + 3 + measure(value[key], depth + 1);
  return bytes;
}

/** Throws `invalid_event` naming the cause. `bytes` estimates the event's size as JSON. */
export function validateEvent(input: unknown, defaults: EventDefaults): { event: NewEvent; bytes: number } {
  // A parser passes an error in place of a line that it could not read, so that later events keep their indexes.
  if (input instanceof AfterlogError) throw input;
  if (!isData(input)) throw invalid('An event must be a JSON object with a "type".');
  const { type, subject, data } = input;
  if (!isName(type)) throw invalid(`"type" is required and must be ${NAME_RULE}.`);
  if (isDerived(type)) throw invalid(`Afterlog derives ${type} itself. Send combat_start or combat_end instead.`);
  for (const key in input) {
    if (!ENVELOPE_KEYS.has(key)) throw invalid(`${quote(key)} is not a key of an event. Put it inside "data".`);
  }

  const dataBytes = measure(data, 1);
  if (Number.isNaN(dataBytes) || typeof subject === 'bigint' || typeof input.timestamp === 'bigint') {
    return validateEvent(JSON.parse(stringifyJson(input)), defaults);
  }

  const timestamp = parseTimestamp(input.timestamp ?? defaults.timestamp);
  if (timestamp === undefined) throw invalid(`"timestamp" must be Unix ms or ISO 8601, not ${quote(input.timestamp)}.`);
  const source = input.source ?? defaults.source;
  if (!isName(source)) throw invalid(`"source" must be ${NAME_RULE}.`);
  const kind = input.kind ?? kindOf(type);
  if (!isKind(kind)) throw invalid(`"kind" must be one of ${KINDS.join(', ')}, not ${quote(kind)}.`);

  if (typeof subject !== 'string' && subject !== null && subject !== undefined) {
    throw invalid(`"subject" must be a string, not ${quote(subject)}.`);
  }
  if (!isData(data) && data !== null && data !== undefined) {
    throw invalid('"data" must be an object. Wrap other values as {"value": …}.');
  }
  const imported = defaults.imported || input.imported === true || undefined;
  const event: NewEvent = { id: undefined, timestamp, source, kind, type, subject, data, imported };

  const bytes = ENVELOPE_BYTES + type.length + source.length + (event.subject?.length ?? 0) + dataBytes;
  if (bytes * WORST_EXPANSION > LIMITS.eventBytes && Buffer.byteLength(JSON.stringify(event)) > LIMITS.eventBytes) {
    throw invalid(`The event is larger than the limit of ${LIMITS.eventBytes / KiB} KiB. Split its data.`);
  }
  return { event, bytes };
}
