import type { Data } from '../../events/event.js';
import type { Mark, Outcome } from '../../events/payloads.js';

/** The marks that hold a fight open until their own end. */
export const FIRM_MARKS = ['encounter', 'arena', 'key', 'tracker'] as const satisfies Mark[];
export type FirmMark = (typeof FIRM_MARKS)[number];

/** A producer that does not qualify its `combat_start` and `combat_end` is taken at its word. */
export function markOf(data: Data): Mark {
  if (data.mark === 'flag' || data.mark === 'duty') return data.mark;
  return FIRM_MARKS.find((mark) => mark === data.mark) ?? 'encounter';
}

export function firmMarkOf(data: Data): FirmMark | undefined {
  const mark = markOf(data);
  return mark === 'flag' || mark === 'duty' ? undefined : mark;
}

export function outcomeOf(data: Data): Outcome | undefined {
  return data.outcome === 'kill' || data.outcome === 'wipe' ? data.outcome : undefined;
}

/** The id that the producer itself gave the fight, if it has the shape of ours. */
export function givenIdOf(data: Data): string | undefined {
  return typeof data.encounterId === 'string' && /^[0-9a-f]{32}$/i.test(data.encounterId)
    ? data.encounterId.toLowerCase()
    : undefined;
}
