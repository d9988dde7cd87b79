import { groupBy } from '../../../common/collections.js';
import type { NewEvent, RecordedEvent } from '../../../events/event.js';
import { actorOf, dataOf, targetOf, text } from '../../fields.js';
import { mayBePlayer } from '../../roles.js';
import { type EventsToLoad, eventsToLoad, type Fight } from '../fight.js';
import { type Actor, findActors, labelOf } from '../roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses } from '../statuses.js';
import { BLOW_MS, describeCause } from './cause-of-death.js';
import { Recap } from './recap.js';

const EFFECT_TYPES = ['damage', 'miss', 'heal', 'absorb', 'hp'];
const EFFECT_FIELDS = `actionId actionName amount critical unattributed reason absorbed overheal overkill sequence hp
  hpBefore hpAfter maxHp hpInPercent shieldPercent`;
const RECAP_TYPES = [...EFFECT_TYPES, 'death'];

/** The events that `findDeaths` reads. Explaining the deaths also needs those of `recapEvents`. */
export const DEATH_EVENTS = eventsToLoad([...STATUS_TYPES, 'death'], STATUS_FIELDS);

export interface Death {
  event: RecordedEvent;
  victim: Actor;
}

/** The deaths that match a query, in order. Feigned deaths have another event type, so they never match. */
export function findDeaths(fight: Fight, { actor, includeNpcs }: { actor?: string; includeNpcs: boolean }): Death[] {
  const asked = actor === undefined ? undefined : findActors([fight], actor);
  return fight.events.flatMap((event) => {
    if (event.type !== 'death') return [];
    const victim = fight.roster.get(targetOf(dataOf(event)));
    return victim && (asked ? asked.has(victim) : includeNpcs || mayBePlayer(victim.role)) ? [{ event, victim }] : [];
  });
}

const subjectOf = (event: NewEvent) => (event.type === 'hp' ? actorOf : targetOf)(dataOf(event));

/** Loads only the hits and heals on a victim shortly before a death, which are a small share of the fight. */
export function recapEvents(deaths: Death[], windowMs: number): EventsToLoad {
  const spanMs = Math.max(windowMs, BLOW_MS);
  const byVictim = groupBy(deaths, ({ victim }) => victim.id);
  const holds = (effect: NewEvent) =>
    (byVictim.get(subjectOf(effect) ?? '') ?? []).some(
      ({ event }) => effect.timestamp <= event.timestamp && effect.timestamp >= event.timestamp - spanMs,
    );
  return {
    ...eventsToLoad([], EFFECT_FIELDS),
    types: EFFECT_TYPES,
    since: Math.min(...deaths.map(({ event }) => event.timestamp)) - spanMs,
    only: { fields: ['targetId', 'targetName', 'actorId', 'name'], holds },
  };
}

export type DeathReport = ReturnType<typeof explainDeaths>[number];

export function explainDeaths(fight: Fight, deaths: Death[], windowMs: number) {
  const victimIds = new Set(deaths.map(({ victim }) => victim.id));
  const relevant = fight.events.filter(
    (event) => RECAP_TYPES.includes(event.type) && victimIds.has(subjectOf(event) ?? ''),
  );
  const histories = groupBy(relevant, subjectOf);
  const statuses = new Statuses(fight);
  return deaths.map(({ event, victim }) => {
    const life = lastLife(histories.get(victim.id) ?? [], event, Math.max(windowMs, BLOW_MS));
    const recap = new Recap(fight, statuses, life);
    return {
      ...labelOf(victim),
      elapsedMs: fight.elapsedMs(event),
      killerName: text(dataOf(event).sourceName),
      ...describeCause(fight, recap, life, event),
      recap: recap.rows(event.timestamp - windowMs),
    };
  });
}

/** The victim's events in the `spanMs` before a death, going back no further than their previous death. */
function lastLife(history: RecordedEvent[], death: RecordedEvent, spanMs: number): RecordedEvent[] {
  const end = history.indexOf(death);
  // WoW can write a killing blow just after the death, in the same millisecond.
  const trailing = history
    .slice(end + 1, end + 4)
    .filter((event) => event.type === 'damage' && event.timestamp === death.timestamp);
  const before = history.slice(0, end);
  const previous = before.findLastIndex((event) => event.type === 'death');
  const life = before
    .slice(previous + 1)
    .filter((event) => event.type !== 'death' && event.timestamp >= death.timestamp - spanMs);
  return [...life, ...trailing];
}
