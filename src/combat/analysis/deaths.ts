import type { NewEvent, RecordedEvent } from '../../events/event.js';
import { groupBy } from '../../events/maps.js';
import { actorOf, amountOf, dataOf, hpAfterHit, numeric, sourceOf, targetOf, text } from '../fields.js';
import { mayBePlayer } from '../roles.js';
import { type Fight, type Needs, needing } from './fight.js';
import { Recap } from './recap.js';
import { type Actor, findActors, labelOf } from './roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses } from './statuses.js';

const EFFECT_TYPES = ['damage', 'miss', 'heal', 'absorb', 'hp'];
const EFFECT_FIELDS = `actionId actionName amount critical unattributed reason absorbed overheal overkill sequence hp
  hpBefore hpAfter maxHp hpInPercent shieldPercent`;
const RECAP_TYPES = [...EFFECT_TYPES, 'death'];

/** Enough for `findDeaths`. Explaining them takes `recapNeeds` as well. */
export const DEATH_NEEDS = needing([...STATUS_TYPES, 'death'], STATUS_FIELDS);

/** A hit older than this did not cause a death. FFXIV lands a hit up to 3 s late, and reports the death 2 s after that. */
const BLOW_MS = 8000;

export interface DeathQuery {
  actor?: string;
  includeNpcs: boolean;
}

export interface Death {
  event: RecordedEvent;
  victim: Actor;
}

/** The deaths that a query means, in order. A feigned death has a type of its own. */
export function findDeaths(fight: Fight, { actor, includeNpcs }: DeathQuery): Death[] {
  const asked = actor === undefined ? undefined : findActors([fight.roster], actor);
  return fight.events.flatMap((event) => {
    if (event.type !== 'death') return [];
    const victim = fight.roster.get(targetOf(dataOf(event)));
    return victim && (asked ? asked.has(victim) : includeNpcs || mayBePlayer(victim.role)) ? [{ event, victim }] : [];
  });
}

const subjectOf = (event: NewEvent) => (event.type === 'hp' ? actorOf : targetOf)(dataOf(event));

/** Few of a fight's hits and heals are on someone who is about to die. */
export function recapNeeds(deaths: Death[], windowMs: number): Needs {
  const spanMs = Math.max(windowMs, BLOW_MS);
  const byVictim = groupBy(deaths, ({ victim }) => victim.id);
  const holds = (effect: NewEvent) =>
    byVictim
      .get(subjectOf(effect) ?? '')
      ?.some(({ event }) => effect.timestamp <= event.timestamp && effect.timestamp >= event.timestamp - spanMs) ===
    true;
  return {
    ...needing([], EFFECT_FIELDS),
    types: EFFECT_TYPES,
    since: Math.min(...deaths.map(({ event }) => event.timestamp)) - spanMs,
    only: { fields: ['targetId', 'targetName', 'actorId', 'name'], holds },
  };
}

/**
 * The last hit is often not the one that killed: FFXIV announces hits that never land, and goes on hitting the body
 * until it reports the death. So the best evidence is used, and `certain` tells whether there was any.
 */
function findKillingBlow(history: RecordedEvent[], death: RecordedEvent): { blow?: RecordedEvent; certain: boolean } {
  const recent = history.filter((event) => event.timestamp >= death.timestamp - BLOW_MS);
  const hits = recent.filter((event) => event.type === 'damage');
  const lastAlive = recent.findLastIndex((event) => event.type === 'hp' && dataOf(event).hp !== 0);
  const landing = recent.slice(lastAlive + 1).find((event) => event.type === 'hp');
  const sequence = text(dataOf(landing).sequence);
  const proven =
    hits.findLast((hit) => sequence !== undefined && text(dataOf(hit).sequence) === sequence) ??
    hits.findLast((hit) => (numeric(dataOf(hit).overkill) ?? 0) > 0) ??
    hits.findLast((hit) => dataOf(hit).hpAfter === 0);
  if (proven) return { blow: proven, certain: true };

  const harmful = hits.filter((hit) => amountOf(dataOf(hit)) > 0 && dataOf(hit).hpBefore !== 0);
  const killerId = sourceOf(dataOf(death));
  const byKiller = harmful.filter((hit) => killerId !== undefined && sourceOf(dataOf(hit)) === killerId);
  const isLethal = (hit: RecordedEvent) => hpAfterHit(dataOf(hit)) === 0;
  const blow = byKiller.findLast(isLethal) ?? harmful.findLast(isLethal) ?? byKiller.at(-1) ?? harmful.at(-1);
  return { blow, certain: false };
}

export type DeathReport = ReturnType<typeof explainDeaths>[number];

/** What is known of a death that no hit accounts for: how much HP vanished, and when. */
function unexplained(fight: Fight, life: RecordedEvent[]) {
  const readings = life.filter((event) => event.type === 'hp');
  const lastAlive = readings.findLastIndex((event) => (numeric(dataOf(event).hp) ?? 0) > 0);
  const [alive, dead] = [readings[lastAlive], readings[lastAlive + 1]];
  const loss = alive && dead ? `the last ${dataOf(alive).hp} HP, gone at ${fight.elapsedMs(dead)} ms` : 'the last HP';
  return { noLethalHit: true, note: `No recorded hit took ${loss}, as happens with a fall or an instant kill.` };
}

interface Cause {
  noLethalHit?: boolean;
  note?: string;
  killingBlow?: ReturnType<Recap['describeBlow']> & { lethal?: false; inferred?: true };
  overkill?: number;
}

function describeCause(fight: Fight, recap: Recap, life: RecordedEvent[], death: RecordedEvent): Cause {
  const { blow, certain } = findKillingBlow(life, death);
  if (!blow) return unexplained(fight, life);
  const described = recap.describeBlow(blow);
  // The victim was seen to outlive it, though it may be what knocked them off the edge.
  if (!certain && (described.hpAfter ?? 0) > 0) {
    const harmless = { overkill: undefined, overkillEstimated: undefined, lateStatuses: undefined };
    return { ...unexplained(fight, life), killingBlow: { lethal: false, ...described, ...harmless } };
  }
  return { killingBlow: { ...described, inferred: !certain || undefined }, overkill: described.overkill };
}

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

/** What befell the victim in the time before a death, and not before an earlier one. */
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
