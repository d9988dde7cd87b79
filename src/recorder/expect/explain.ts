import type { RecordedEvent } from '../../events/event.js';
import { select } from '../../query/filter.js';
import { type Miss, missFinder } from '../../query/sequence/nearest-miss.js';
import type { Shortfall } from '../../query/sequence/outcome.js';
import type { Sequence } from '../../query/sequence/steps.js';
import type { EventLog } from '../log/event-log.js';
import type { Expectation } from './expectation.js';

/** How many events are tried as the nearest miss: this many that the step is about, and this many of any type. */
const CANDIDATES = 5000;

/** The matcher keeps only ids. An event that has been removed since is undefined. */
export async function eventWithId(log: EventLog, id: number): Promise<RecordedEvent | undefined> {
  let found: RecordedEvent | undefined;
  await log.scan(select({}), { afterId: id - 1, beforeId: id + 1, order: 'any' }, (event) => {
    found = event;
    return false;
  });
  return found;
}

/** The event that came nearest to meeting a step that was awaited in vain. */
export async function nearestMiss(
  log: EventLog,
  sequence: Sequence,
  expectation: Expectation,
  shortfall: Shortfall,
): Promise<Miss | undefined> {
  const { step, from, event } = shortfall;
  const missOf = missFinder(sequence, shortfall);
  let nearest: Miss | undefined;
  const consider = (candidate: RecordedEvent | undefined) => {
    const miss = candidate && !expectation.skips(candidate) ? missOf(candidate) : undefined;
    if (miss && miss.distance < (nearest?.distance ?? Infinity)) nearest = miss;
  };
  if (event) {
    consider(await eventWithId(log, event.id));
    return nearest;
  }
  if (step.state) {
    expectation.matcher.latestOf(step).forEach(consider);
    return nearest && { ...nearest, event: (await eventWithId(log, nearest.event.id)) ?? nearest.event };
  }
  const { types, kinds } = step.filter;
  const since = from.id === 0 ? from.timestamp : undefined;
  for (const selection of [select({ types, kinds, since }), select({ since })]) {
    let left = CANDIDATES;
    await log.scan(selection, { afterId: from.id, beforeId: expectation.readId + 1, limit: left }, (candidate) => {
      consider(candidate);
      return --left > 0;
    });
  }
  return nearest;
}
