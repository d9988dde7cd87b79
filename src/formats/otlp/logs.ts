import { z } from 'zod';
import type { Data, EventInput } from '../../events/event.js';
import { type RecordOrigin, read, type SignalReader } from './signal.js';
import { anyValue, attributes, id, int32, nanoseconds, text, toUnixMs } from './values.js';

/** Severity numbers run from 1, four to a level. */
const LEVELS = ['verbose', 'debug', 'information', 'warning', 'error', 'fatal'];

const logRecord = z.object({
  timeUnixNano: nanoseconds,
  observedTimeUnixNano: nanoseconds,
  severityNumber: int32,
  severityText: text,
  body: anyValue,
  attributes,
  traceId: id,
  spanId: id,
  eventName: text,
});

/** Falls back to the severity text, because some logging bridges send no severity number. */
function levelOf(severityNumber: number, severityText = ''): string {
  const prefix = severityText.slice(0, 3).toLowerCase().replace('tra', 'ver').replace('cri', 'fat');
  return (
    LEVELS[Math.ceil(severityNumber / 4) - 1] ?? LEVELS.find((name) => name.slice(0, 3) === prefix) ?? 'information'
  );
}

const exceptionOf = (fields: Data = {}) => fields['exception.stacktrace'] ?? fields['exception.message'];

function toEvent(item: unknown, origin: RecordOrigin): EventInput {
  const record = read(logRecord, item, 'log record');
  const { body, attributes, traceId, spanId, severityText } = record;
  const timestamp = toUnixMs(record.timeUnixNano ?? record.observedTimeUnixNano);
  const level = levelOf(record.severityNumber, severityText);
  const context = { severityText, traceId, spanId, ...origin };
  if (record.eventName) {
    // The attributes are the payload, so that an engine can send a `damage` or `chat` like any other producer.
    const data = { ...attributes, ...(body !== null && { body }), otel: { level, ...context } };
    return { type: record.eventName, timestamp, data };
  }
  const content =
    typeof body === 'string' || body === null ? { message: body ?? '' } : { message: JSON.stringify(body), body };
  const logger = origin.scope?.name ?? '';
  return {
    type: 'log',
    timestamp,
    data: { level, logger, ...content, exception: exceptionOf(attributes), attributes, ...context },
  };
}

export const logs: SignalReader = {
  keys: { resources: 'resourceLogs', scopes: 'scopeLogs', items: 'logRecords' },
  rejectedKey: 'rejectedLogRecords',
  recordsOf: (item, origin) => [() => toEvent(item, origin)],
};
