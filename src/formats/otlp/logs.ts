import { z } from 'zod';
import type { Data, EventInput } from '../../events/event.js';
import { LEVELS, type Level, parseLevel, severityOf } from '../../events/levels.js';
import { type RecordOrigin, read, type SignalReader } from './signal.js';
import { anyValue, attributes, enumName, id, int32, nanoseconds, text, toUnixMs } from './values.js';

/** Some exporters send the number's name, such as `SEVERITY_NUMBER_WARN2`, or only `Warn2`. */
const severityName = enumName
  .refine((name) => name === 'unspecified' || parseLevel(name))
  .transform((name) => 4 * (severityOf(parseLevel(name)) + 1));

const logRecord = z.object({
  timeUnixNano: nanoseconds,
  observedTimeUnixNano: nanoseconds,
  severityNumber: z.union([int32, severityName], 'expected the number or name of a severity'),
  severityText: text,
  body: anyValue,
  attributes,
  traceId: id,
  spanId: id,
  eventName: text,
});

/** Severity numbers run from 1, four to a level. Some logging bridges send only the severity text. */
function levelOf(severityNumber: number, severityText?: string): Level {
  return LEVELS[Math.ceil(severityNumber / 4) - 1] ?? parseLevel(severityText) ?? 'information';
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
