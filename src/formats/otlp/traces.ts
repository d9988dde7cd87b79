import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { type RecordOrigin, read, type SignalReader } from './signal.js';
import { attributes, enumOf, id, listOf, nanoseconds, orElse, text, toUnixMs, unlessEmpty } from './values.js';

const spanEvent = z
  .object({ timeUnixNano: nanoseconds, name: text, attributes })
  .transform(({ timeUnixNano, ...rest }) => ({ timestamp: toUnixMs(timeUnixNano), ...rest }));

const span = z.object({
  name: text,
  startTimeUnixNano: nanoseconds,
  endTimeUnixNano: nanoseconds,
  kind: enumOf([undefined, 'internal', 'server', 'client', 'producer', 'consumer']),
  status: orElse(z.object({ code: enumOf(['unset', 'ok', 'error']), message: text }), {}),
  traceId: id,
  spanId: id,
  parentSpanId: id,
  traceState: text,
  attributes,
  events: listOf(spanEvent).transform(unlessEmpty),
  links: listOf(z.object({ traceId: id, spanId: id, attributes })).transform(unlessEmpty),
});

function toEvent(item: unknown, origin: RecordOrigin): EventInput {
  const { name, startTimeUnixNano: start, endTimeUnixNano: end, kind, status, ...rest } = read(span, item, 'span');
  const durationMs = start && end ? Number(end - start) / 1e6 : undefined;
  return {
    type: 'span',
    timestamp: toUnixMs(start),
    subject: name,
    data: { name, durationMs, spanKind: kind, status: status.code, statusMessage: status.message, ...rest, ...origin },
  };
}

export const traces: SignalReader = {
  keys: { resources: 'resourceSpans', scopes: 'scopeSpans', items: 'spans' },
  rejectedKey: 'rejectedSpans',
  recordsOf: (item, origin) => [() => toEvent(item, origin)],
};
