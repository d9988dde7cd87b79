import { sumOf } from '../../../common/collections.js';
import type { Data, RecordedEvent } from '../../../events/event.js';
import { actionOf, dataOf, sourceOf, targetOf, text } from '../../fields.js';
import type { Fight, Slice } from '../fight.js';
import { type Actor, rootOwnerOf } from '../roster.js';
import type { Metric } from './metrics.js';

export const SIDES = ['players', 'enemies', 'all'] as const;
export type Side = (typeof SIDES)[number];

/** What decides a fight's entries, before any filter by actor or ability. */
export interface EntryQuery extends Slice {
  metric: Metric;
  mergePets: boolean;
  side: Side;
  firstDeaths?: number;
}

/** One thing that a breakdown counts, such as a hit, a cast, a death or a span of a status. */
export interface Entry {
  fight: Fight;
  type: string;
  data: Data;
  fromMs: number;
  /** Later than `fromMs` only for a status. */
  toMs: number;
  /** Who is credited: a merged pet's owner, the limit break, or nobody. */
  source: Actor | undefined;
  /** Who acted, where `source` is credited instead. */
  actualSource: Actor | undefined;
  target: Actor | undefined;
  /** The merged pet that `target` stands for. */
  actualTarget: Actor | undefined;
  amount: number;
  /** The figure that `amount` adds to. All but `total` are shown beside the total. */
  figure: 'total' | 'friendlyFire' | 'absorbed' | 'estimatedTicks' | 'petCasts' | 'autoAttacks';
  /** Set where the row's ability is not the event's own action, such as a status or the cast that was interrupted. */
  ability: { id?: string; name?: string } | undefined;
  /** The tick that this is an estimated share of. */
  tick: Entry | undefined;
}

export const sumOfFigure = (entries: Entry[], figure: Entry['figure']) =>
  sumOf(entries, (entry) => (entry.figure === figure ? entry.amount : 0));

export function abilityIdOf({ data, ability }: Entry): string | undefined {
  if (ability) return ability.id ?? ability.name;
  // A ground effect's tick has a status in place of an action.
  return text(data.actionId) ?? text(data.statusId) ?? actionOf(data);
}

export const abilityNameOf = ({ data, ability }: Entry) => (ability ? ability.name : text(data.actionName));

/** An enemy's summon is none, since hitting an add is not hitting the boss. */
export const isPet = (actor: Actor | undefined) => actor?.owner !== undefined && !actor.enemy;

/** The keys that credit an entry to an actor, or to its owner. */
export function creditTo(actor: Actor | undefined, mergePets: boolean): Pick<Entry, 'source' | 'actualSource'> {
  const source = actor && mergePets ? rootOwnerOf(actor) : actor;
  return { source, actualSource: source === actor ? undefined : actor };
}

/** An entry that counts the event once. */
export function entryOf(fight: Fight, event: RecordedEvent, mergePets: boolean, data = dataOf(event)): Entry {
  const actor = data.unattributed === true ? undefined : fight.roster.get(sourceOf(data));
  const { source, actualSource } = creditTo(actor, mergePets);
  const victim = fight.roster.get(targetOf(data));
  const target = victim && mergePets && isPet(victim) ? rootOwnerOf(victim) : victim;
  const atMs = fight.elapsedMs(event);
  return {
    fight,
    type: event.type,
    data,
    fromMs: atMs,
    toMs: atMs,
    source,
    actualSource,
    target,
    actualTarget: target === victim ? undefined : victim,
    amount: 1,
    figure: 'total',
    ability: undefined,
    tick: undefined,
  };
}

export function isWithin(fight: Fight, { fromMs = -Infinity, toMs = Infinity }: Slice, event: RecordedEvent): boolean {
  const atMs = fight.elapsedMs(event);
  return atMs >= fromMs && atMs <= toMs && atMs <= fight.lastMs;
}

export function eventsWithin(fight: Fight, slice: Slice, types: string[]): RecordedEvent[] {
  return fight.events.filter((event) => types.includes(event.type) && isWithin(fight, slice, event));
}
