import type { Data } from '../../events/event.js';
import type { Mark, Outcome } from '../../events/payloads.js';

/** The marks whose `combat_start` keeps a fight open until the matching `combat_end`. */
export const BOUNDING_MARKS = ['encounter', 'arena', 'key', 'tracker'] as const satisfies Mark[];
export type BoundingMark = (typeof BOUNDING_MARKS)[number];

/** A `combat_start` or `combat_end` with no `mark` counts as an `encounter` mark. */
export function markOf(data: Data): Mark {
  if (data.mark === 'flag' || data.mark === 'duty') return data.mark;
  return BOUNDING_MARKS.find((mark) => mark === data.mark) ?? 'encounter';
}

export function boundingMarkOf(data: Data): BoundingMark | undefined {
  const mark = markOf(data);
  return mark === 'flag' || mark === 'duty' ? undefined : mark;
}

export function outcomeOf(data: Data): Outcome | undefined {
  return data.outcome === 'kill' || data.outcome === 'wipe' ? data.outcome : undefined;
}

/** The fight id given by the producer, if it is 32 hex digits like ours. */
export function givenIdOf(data: Data): string | undefined {
  return typeof data.encounterId === 'string' && /^[0-9a-f]{32}$/i.test(data.encounterId)
    ? data.encounterId.toLowerCase()
    : undefined;
}
