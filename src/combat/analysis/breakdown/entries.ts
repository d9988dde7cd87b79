import type { Data, RecordedEvent } from '../../../events/event.js';
import { actionOf, amountOf, dataOf, sourceOf, targetOf, text } from '../../fields.js';
import { idMatcher } from '../../id-matcher.js';
import { type EventsToLoad, eventsToLoad, type Fight, type Slice } from '../fight.js';
import { type Actor, findActors, rootOwnerOf } from '../roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses } from '../statuses.js';

export const METRICS = ['damage', 'healing', 'taken', 'casts', 'uptime'] as const;
export type Metric = (typeof METRICS)[number];
export const SIDES = ['players', 'enemies', 'all'] as const;
export type Side = (typeof SIDES)[number];

const COUNTED: Record<Metric, string[]> = {
  damage: ['damage', 'miss'],
  taken: ['damage', 'miss'],
  healing: ['heal', 'absorb'],
  casts: ['cast'],
  uptime: STATUS_TYPES,
};

export function breakdownEvents(metric: Metric, slice?: Slice): EventsToLoad {
  const use = 'actionId actionName statusId sequence round';
  const effect = `${use} amount critical directHit unattributed`;
  if (metric === 'casts') return { ...eventsToLoad(['cast', 'targetable'], `${use} targetCount targetable`), slice };
  // A status that is up during a slice may have been gained or lost at any time.
  if (metric === 'uptime') return eventsToLoad(STATUS_TYPES, `${STATUS_FIELDS} round`);
  const fields = metric === 'healing' ? `${effect} overheal hpBefore maxHp` : effect;
  return { ...eventsToLoad(COUNTED[metric], fields), slice };
}

export interface EntryFilter extends Slice {
  metric: Metric;
  mergePets: boolean;
  /** The victim for `taken`, else the source. */
  actor?: string;
  target?: string;
  /** Actions or statuses, by id or name. */
  abilities?: string[];
  round?: number;
}

/** One thing that a breakdown counts: a hit, miss, heal, absorb, cast or span of a status. */
export interface Entry {
  fight: Fight;
  type: string;
  data: Data;
  fromMs: number;
  /** Later than `fromMs` only for a status. */
  toMs: number;
  /** Who is credited: a merged pet's owner, or nobody. */
  source: Actor | undefined;
  byPet: boolean;
  target: Actor | undefined;
  /** What it adds to the total. */
  amount: number;
  statusName?: string;
}

export function abilityIdOf({ type, data }: Entry): string | undefined {
  // A ground effect's tick has a status in place of an action.
  return type.startsWith('status_')
    ? (text(data.statusId) ?? text(data.statusName))
    : (text(data.actionId) ?? text(data.statusId) ?? actionOf(data));
}

export function abilityNameOf({ data, statusName }: Entry): string | undefined {
  return statusName ?? text(data.actionName);
}

function entryOf(fight: Fight, event: RecordedEvent, mergePets: boolean): Entry {
  const { type } = event;
  const data = dataOf(event);
  const actor = data.unattributed === true ? undefined : fight.roster.get(sourceOf(data));
  const source = actor && mergePets ? rootOwnerOf(actor) : actor;
  const target = fight.roster.get(targetOf(data));
  const atMs = fight.elapsedMs(event);
  const amount = type === 'damage' || type === 'heal' ? amountOf(data) : type === 'cast' ? 1 : 0;
  return { fight, type, data, fromMs: atMs, toMs: atMs, source, byPet: source !== actor, target, amount };
}

function eventEntries(fight: Fight, { metric, mergePets, fromMs = -Infinity, toMs = Infinity }: EntryFilter): Entry[] {
  const types = COUNTED[metric];
  const lastMs = Math.min(toMs, fight.lastMs);
  const entries: Entry[] = [];
  for (const event of fight.events) {
    const atMs = fight.elapsedMs(event);
    if (atMs >= fromMs && atMs <= lastMs && types.includes(event.type)) entries.push(entryOf(fight, event, mergePets));
  }
  return entries;
}

function statusEntries(fight: Fight, filter: EntryFilter): Entry[] {
  const running = fight.running(filter);
  return [...new Statuses(fight).spans.values()].flat().flatMap((span) => {
    const entry = entryOf(fight, span.event, filter.mergePets);
    entry.statusName = span.name;
    entry.fromMs = Math.max(span.fromMs, running.fromMs);
    entry.toMs = Math.min(span.toMs, running.toMs);
    return entry.toMs > entry.fromMs ? [entry] : [];
  });
}

function actorMatcher(fights: Fight[], query: string, party: 'source' | 'target'): (entry: Entry) => boolean {
  const actors = findActors(fights, query);
  return (entry) => {
    const actor = entry[party];
    if (actor && actors.has(actor)) return true;
    // A pet can be asked for by name although it is merged.
    const pet = party === 'source' && entry.byPet ? entry.fight.roster.get(sourceOf(entry.data)) : undefined;
    return pet !== undefined && actors.has(pet);
  };
}

export function abilityMatcher(abilities: string[]): (entry: Entry) => boolean {
  const tests = abilities.map(idMatcher);
  return (entry) => {
    const { type, data, fight } = entry;
    const id = type.startsWith('status_') ? data.statusId : (data.actionId ?? data.statusId);
    return tests.some((isWanted) => isWanted(id, fight.summary.game) || isWanted(abilityNameOf(entry)));
  };
}

export function selectEntries(fights: Fight[], filter: EntryFilter): Entry[] {
  const { metric, actor, target, abilities, round } = filter;
  const tests = [
    actor !== undefined && actorMatcher(fights, actor, metric === 'taken' ? 'target' : 'source'),
    target !== undefined && actorMatcher(fights, target, 'target'),
    abilities !== undefined && abilityMatcher(abilities),
    round !== undefined && ((entry: Entry) => entry.data.round === round),
  ].filter((test) => test !== false);
  const perFight = fights.map((fight) => (metric === 'uptime' ? statusEntries : eventEntries)(fight, filter));
  const entries = perFight.length === 1 ? (perFight[0] ?? []) : perFight.flat();
  return tests.length === 0 ? entries : entries.filter((entry) => tests.every((test) => test(entry)));
}

/** An entry's side. With no known source, damage counts for the target's opponents and healing for its allies. */
export function sideOf({ source, target }: Entry, metric: Metric): Side {
  const isEnemy =
    metric === 'taken' ? target?.enemy : (source?.enemy ?? (metric === 'damage' ? !target?.enemy : target?.enemy));
  return isEnemy ? 'enemies' : 'players';
}
