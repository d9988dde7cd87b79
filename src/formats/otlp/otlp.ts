import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import { LIMITS, MiB } from '../../common/limits.js';
import type { Ack } from '../../events/commit/batch.js';
import { type Data, type EventInput, isData } from '../../events/event.js';
import { isName } from '../../events/validate.js';
import { logs } from './logs.js';
import { metrics } from './metrics.js';
import { encodeReply, type Signal } from './protobuf.js';
import { type LazyEvent, type RecordOrigin, read, type SignalReader } from './signal.js';
import { traces } from './traces.js';
import { attributes, listOf, orElse, text } from './values.js';

export { CounterDeltas } from './counter-deltas.js';
export { decodeRequest } from './protobuf.js';

export type Encoding = 'json' | 'protobuf';

const READERS: Record<Signal, SignalReader> = { logs, metrics, traces };
const MAX_RECORDS = 100_000;
/** Every event repeats its resource, scope and metric description, so a small request can expand enormously. */
const MAX_EXPANDED_BYTES = 4 * LIMITS.requestBytes;

const resourceSchema = orElse(z.object({ attributes }), {});
const scopeSchema = orElse(z.object({ name: text, version: text, attributes }), {}).transform((scope) =>
  Object.values(scope).some(Boolean) ? scope : undefined,
);
const groups = listOf(z.custom<Data>(isData, 'expected an object'));
const items = listOf(z.unknown());

/** OTLP ignores unknown keys. But a list under another name, in the place of this one, is records that would be lost. */
function listIn<Item>(parent: Data, key: string, schema: z.ZodType<Item[]>): Item[] {
  const isFilledList = (value: unknown) => Array.isArray(value) && value.length > 0;
  const other = parent[key] === undefined && Object.keys(parent).find((name) => isFilledList(parent[name]));
  if (!other) return read(schema, parent[key], key);
  throw new AfterlogError('invalid_body', `OTLP has "${key}" where this has ${quote(other)}. Nothing was stored.`);
}

function* itemsOf(request: Data, { keys }: SignalReader): Iterable<[item: unknown, origin: RecordOrigin]> {
  for (const ofResource of listIn(request, keys.resources, groups)) {
    const resource = read(resourceSchema, ofResource.resource, 'resource').attributes;
    for (const ofScope of listIn(ofResource, keys.scopes, groups)) {
      const origin = { resource, scope: read(scopeSchema, ofScope.scope, 'scope') };
      for (const item of listIn(ofScope, keys.items, items)) yield [item, origin];
    }
  }
}

function resultOrError<Result>(attempt: () => Result): Result | AfterlogError {
  try {
    return attempt();
  } catch (error) {
    return AfterlogError.from(error);
  }
}

function toEvent(record: LazyEvent, { resource }: RecordOrigin): EventInput {
  const service = resource?.['service.name'];
  // An SDK with no service name configured sends `unknown_service` and the name of its executable.
  const isNamed = isName(service) && !service.startsWith('unknown_service');
  return { ...record(), source: isNamed ? service : undefined };
}

/** Returns an event, or the error that rejects it, for each log record, data point or span. */
export function eventsOfRequest(signal: Signal, request: unknown): (EventInput | AfterlogError)[] {
  if (!isData(request)) throw new AfterlogError('invalid_body', `An OTLP ${signal} request must be a JSON object.`);
  const reader = READERS[signal];
  const events: (EventInput | AfterlogError)[] = [];
  let expandedBytes = 0;
  const take = (event: EventInput | AfterlogError) => {
    expandedBytes += JSON.stringify(event).length;
    if (events.push(event) <= MAX_RECORDS && expandedBytes <= MAX_EXPANDED_BYTES) return;
    throw new AfterlogError(
      'limit_exceeded',
      `The request holds over ${MAX_RECORDS} records, or over ${MAX_EXPANDED_BYTES / MiB} MiB as events. Send smaller batches.`,
    );
  };
  for (const [item, origin] of itemsOf(request, reader)) {
    const records = resultOrError(() => reader.recordsOf(item, origin));
    if (records instanceof AfterlogError) take(records);
    else for (const record of records) take(resultOrError(() => toEvent(record, origin)));
  }
  return events;
}

/** In OTLP, a partial success that rejects nothing is a warning. */
export function successBody(signal: Signal, encoding: Encoding, { rejected, notes = [] }: Ack): string | Uint8Array {
  const firstRejection = rejected.slice(0, 1).map(({ index, message }) => `Record ${index}: ${message}`);
  const errorMessage = [...firstRejection, ...notes].join(' ');
  if (!errorMessage) return encoding === 'json' ? '{}' : new Uint8Array();
  return encoding === 'json'
    ? JSON.stringify({ partialSuccess: { [READERS[signal].rejectedKey]: String(rejected.length), errorMessage } })
    : encodeReply('response', { partialSuccess: { rejected: rejected.length, errorMessage } });
}

/** A `google.rpc.Status`. */
export function failureBody(encoding: Encoding, message: string): string | Uint8Array {
  return encoding === 'json' ? JSON.stringify({ message }) : encodeReply('status', { message });
}
