import { kindOf } from '../events/catalog.js';
import type { Data, EventInput } from '../events/event.js';
import type { Payloads } from '../events/payloads.js';

/** Builds an event of a game-neutral type. `subject` is the actor that the event is about. */
export function neutralEvent<Type extends keyof Payloads>(
  type: Type,
  timestamp: number,
  subject: string | undefined,
  data: Payloads[Type],
): EventInput {
  return { type, timestamp, kind: kindOf(type), subject, data };
}

/** Builds an event of kind `log`, for a record that has no game-neutral equivalent. */
export function logEvent(type: string, timestamp: number, subject: string | undefined, data: Data): EventInput {
  return { type, timestamp, kind: 'log', subject, data };
}
