import { groupBy } from '../../../common/collections.js';
import type { NewEvent, RecordedEvent } from '../../../events/event.js';
import { actorOf, dataOf, sourceOf, targetOf, text } from '../../fields.js';
import { mayBePlayer } from '../../roles.js';
import { type EventsToLoad, eventsToLoad, type Fight } from '../fight.js';
import { lastSeen, POSITION_FIELDS, tracksOf } from '../positions.js';
import { type Actor, findActors, labelOf } from '../roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses } from '../statuses.js';
import { asInstantKill, BLOW_MS, describeCause, findKillingBlow, withUnknownKill } from './cause-of-death.js';
import { Recap } from './recap.js';
import { STAND_IN_FIELDS, StandIns } from './stand-ins.js';

const EFFECT_TYPES = ['damage', 'miss', 'heal', 'absorb', 'hp'];
const EFFECT_FIELDS = `actionId actionName amount critical unattributed reason absorbed overheal overkill sequence hp
  hpBefore hpAfter maxHp hpInPercent shieldPercent instantKill redirected ${POSITION_FIELDS}`;
/** A use of an action that may have killed without a hit. A cast also tells where its source stood. */
const ACTION_TYPES = ['cast', 'action_target'];
/** Hits that version 0.1 stored as log events. */
const OLD_HITS = new Map<string, (event: RecordedEvent) => RecordedEvent>([
  ['wow_spell_instakill', asInstantKill],
  ['wow_damage_split', (event) => ({ ...event, type: 'damage', data: { ...event.data, redirected: true } })],
]);
const RECAP_TYPES = [...EFFECT_TYPES, 'death'];

/** The events that `findDeaths` reads. Explaining the deaths also needs those of `recapEvents`. */
export const DEATH_EVENTS = eventsToLoad(
  [...STATUS_TYPES, 'death'],
  `${STATUS_FIELDS} ${STAND_IN_FIELDS} ${POSITION_FIELDS}`,
);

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
  const isDying = (id: string | undefined, { timestamp }: NewEvent) =>
    byVictim.get(id ?? '')?.some(({ event }) => timestamp <= event.timestamp && timestamp >= event.timestamp - spanMs);
  const holds = (effect: NewEvent) =>
    Boolean(
      isDying(subjectOf(effect), effect) || (effect.type === 'cast' && isDying(sourceOf(dataOf(effect)), effect)),
    );
  return {
    ...eventsToLoad([], EFFECT_FIELDS),
    types: [...EFFECT_TYPES, ...ACTION_TYPES, ...OLD_HITS.keys()],
    since: Math.min(...deaths.map(({ event }) => event.timestamp)) - spanMs,
    only: { fields: ['sourceId', 'sourceName', 'targetId', 'targetName', 'actorId', 'name'], holds },
  };
}

export type DeathReport = ReturnType<typeof explainDeaths>[number];

export function explainDeaths(fight: Fight, deaths: Death[], windowMs: number) {
  const victimIds = new Set(deaths.map(({ victim }) => victim.id));
  const onVictims = fight.events
    .filter((event) => victimIds.has(subjectOf(event) ?? ''))
    .map((event) => OLD_HITS.get(event.type)?.(event) ?? event);
  const byVictim = (types: string[]) =>
    groupBy(
      onVictims.filter(({ type }) => types.includes(type)),
      subjectOf,
    );
  const [histories, actions] = [byVictim(RECAP_TYPES), byVictim(ACTION_TYPES)];
  const statuses = new Statuses(fight);
  const standIns = new StandIns(fight, statuses);
  const tracks = tracksOf(fight);
  const spanMs = Math.max(windowMs, BLOW_MS);
  return deaths.map(({ event, victim }) => {
    const recorded = lastLife(histories.get(victim.id) ?? [], event, spanMs);
    const life = withUnknownKill(recorded, actions.get(victim.id) ?? [], event);
    const killing = findKillingBlow(life, event);
    const recap = new Recap(fight, statuses, standIns, life, killing.blow);
    const elapsedMs = fight.elapsedMs(event);
    const seen = lastSeen(tracks.get(victim.id), elapsedMs);
    return {
      ...labelOf(victim),
      elapsedMs,
      position: seen && seen.atMs >= elapsedMs - spanMs ? { x: seen.x, y: seen.y } : undefined,
      killerName: text(dataOf(event).sourceName),
      ...describeCause(fight, recap, life, killing),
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
