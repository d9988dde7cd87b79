import type { Data, RecordedEvent } from '../../../events/event.js';
import { actionOf, amountOf, dataOf, sourceOf, targetOf, text } from '../../fields.js';
import { type Death, explainDeaths, findDeaths } from '../deaths/deaths.js';
import type { Fight, Slice } from '../fight.js';
import { type Actor, rootOwnerOf } from '../roster.js';
import { Statuses } from '../statuses.js';
import { COUNTED, type Metric } from './metrics.js';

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
  /** Who is credited: a merged pet's owner, or nobody. */
  source: Actor | undefined;
  /** Who acted, where `source` is credited instead. */
  actualSource: Actor | undefined;
  target: Actor | undefined;
  /** The merged pet that `target` stands for. */
  actualTarget: Actor | undefined;
  /** What it adds to the total. */
  amount: number;
  /** Set where the row's ability is not the event's own action, such as a status or the cast that was interrupted. */
  ability: { id?: string; name?: string } | undefined;
}

export function abilityIdOf({ data, ability }: Entry): string | undefined {
  if (ability) return ability.id ?? ability.name;
  // A ground effect's tick has a status in place of an action.
  return text(data.actionId) ?? text(data.statusId) ?? actionOf(data);
}

export const abilityNameOf = ({ data, ability }: Entry) => (ability ? ability.name : text(data.actionName));

/** An enemy's summons stay apart as targets, since hitting an add is not hitting the boss. */
export const isPet = (actor: Actor | undefined) => actor?.owner !== undefined && !actor.enemy;

function entryOf(fight: Fight, event: RecordedEvent, mergePets: boolean, data = dataOf(event)): Entry {
  const { type } = event;
  const actor = data.unattributed === true ? undefined : fight.roster.get(sourceOf(data));
  const source = actor && mergePets ? rootOwnerOf(actor) : actor;
  const victim = fight.roster.get(targetOf(data));
  const target = victim && mergePets && isPet(victim) ? rootOwnerOf(victim) : victim;
  const atMs = fight.elapsedMs(event);
  return {
    fight,
    type,
    data,
    fromMs: atMs,
    toMs: atMs,
    source,
    actualSource: source === actor ? undefined : actor,
    target,
    actualTarget: target === victim ? undefined : victim,
    amount: type === 'damage' || type === 'heal' ? amountOf(data) : type === 'miss' || type === 'absorb' ? 0 : 1,
    ability: undefined,
  };
}

function isWithin(fight: Fight, { fromMs = -Infinity, toMs = Infinity }: Slice, event: RecordedEvent): boolean {
  const atMs = fight.elapsedMs(event);
  return atMs >= fromMs && atMs <= toMs && atMs <= fight.lastMs;
}

function eventEntries(fight: Fight, query: EntryQuery): Entry[] {
  const types = COUNTED[query.metric];
  const entries: Entry[] = [];
  for (const event of fight.events) {
    if (types.includes(event.type) && isWithin(fight, query, event))
      entries.push(entryOf(fight, event, query.mergePets));
  }
  return entries;
}

function statusEntries(fight: Fight, query: EntryQuery): Entry[] {
  const running = fight.running(query);
  return [...new Statuses(fight).spans.values()].flat().flatMap((span) => {
    const entry = entryOf(fight, span.event, query.mergePets);
    // A status on a pet is not on its owner.
    [entry.target, entry.actualTarget] = [entry.actualTarget ?? entry.target, undefined];
    entry.ability = { id: span.statusId, name: span.name };
    entry.fromMs = Math.max(span.fromMs, running.fromMs);
    entry.toMs = Math.min(span.toMs, running.toMs);
    entry.amount = 0;
    return entry.toMs > entry.fromMs ? [entry] : [];
  });
}

/** An interrupt's ability is the cast that it stopped, and a dispel's is the status that it removed. */
function counterEntries(fight: Fight, query: EntryQuery): Entry[] {
  const entries = eventEntries(fight, query);
  for (const entry of entries) {
    const { data } = entry;
    entry.ability = {
      id: text(data.interruptedActionId ?? data.statusId ?? data.otherActionId),
      name: text(data.interruptedActionName ?? data.statusName ?? data.otherActionName),
    };
  }
  return entries;
}

/** The fight up to the last of the first `count` deaths of players, or whole if there were fewer. */
export function untilDeaths(fight: Fight, count: number | undefined): Fight {
  const last = count === undefined ? undefined : findDeaths(fight, { includeNpcs: false })[count - 1];
  return last ? fight.until(fight.elapsedMs(last.event)) : fight;
}

/** The deaths that the metric counts. A pet's is none, and a blow that kills several does not stretch `firstDeaths`. */
export function countedDeaths(fight: Fight, query: EntryQuery): Death[] {
  const ofPlayers = findDeaths(fight, { includeNpcs: false });
  const tooLate = new Set(ofPlayers.slice(query.firstDeaths ?? Infinity).map(({ event }) => event));
  return (query.side === 'players' ? ofPlayers : findDeaths(fight, { includeNpcs: true })).filter(
    ({ event, victim }) => victim.role !== 'pet' && !tooLate.has(event) && isWithin(fight, query, event),
  );
}

/** A death's source and ability are those of its killing blow. */
function deathEntries(fight: Fight, query: EntryQuery): Entry[] {
  const deaths = countedDeaths(fight, query);
  const reports = explainDeaths(fight, deaths, 0);
  return deaths.map(({ event }, index) => {
    const { killingBlow, noLethalHit } = reports[index] ?? {};
    const blow = noLethalHit ? undefined : killingBlow;
    const { targetId, targetName, round } = dataOf(event);
    const sourceId = blow?.sourceName === undefined ? undefined : blow.sourceId;
    const data = { sourceId, targetId, targetName, round, inferred: blow?.inferred };
    const ability = blow ? { id: blow.actionId, name: blow.actionName } : { name: 'No lethal hit' };
    return { ...entryOf(fight, event, query.mergePets, data), ability };
  });
}

export const ENTRIES: Record<Metric, (fight: Fight, query: EntryQuery) => Entry[]> = {
  damage: eventEntries,
  taken: eventEntries,
  healing: eventEntries,
  casts: eventEntries,
  uptime: statusEntries,
  deaths: deathEntries,
  interrupts: counterEntries,
  dispels: counterEntries,
};
