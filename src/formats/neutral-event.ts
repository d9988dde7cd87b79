import { kindOf } from '../events/catalog.js';
import type { Data, EventInput } from '../events/event.js';
import type { Payloads } from '../events/payloads.js';

/** An event of a game-neutral type. `subject` is the actor that it is about. */
export function neutralEvent<Type extends keyof Payloads>(
  type: Type,
  timestamp: number,
  subject: string | undefined,
  data: Payloads[Type],
): EventInput {
  return { type, timestamp, kind: kindOf(type), subject, data };
}

/** A record that means nothing outside its own game, kept with its fields. */
export function logEvent(type: string, timestamp: number, subject: string | undefined, data: Data): EventInput {
  return { type, timestamp, kind: 'log', subject, data };
}
