import { FFXIV_AUTO_ATTACKS, WOW_AUTO_ATTACKS } from '../../../events/games/special-actions.js';
import { text } from '../../fields.js';
import type { Fight } from '../fight.js';
import { Statuses } from '../statuses.js';
import { deathEntries } from './death-entries.js';
import { damageEntries, healingEntries } from './effect-entries.js';
import { type Entry, type EntryQuery, entryOf, eventsWithin, isPet } from './entry.js';
import { COUNTER_TYPES, type Metric } from './metrics.js';

const AUTO_ATTACKS = new Map<unknown, Set<unknown>>([
  ['ffxiv', FFXIV_AUTO_ATTACKS],
  ['wow', WOW_AUTO_ATTACKS],
]);

function castEntries(fight: Fight, query: EntryQuery): Entry[] {
  const autoAttacks = AUTO_ATTACKS.get(fight.summary.game);
  return eventsWithin(fight, query, ['cast']).map((event) => {
    const entry = entryOf(fight, event, query.mergePets);
    if (entry.data.autoAttack === true || autoAttacks?.has(entry.data.actionId)) entry.figure = 'autoAttacks';
    else if (isPet(entry.actualSource)) entry.figure = 'petCasts';
    return entry;
  });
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
function counterEntries(fight: Fight, query: EntryQuery, [neutralType, ...lineTypes]: string[]): Entry[] {
  const types = neutralType && fight.events.some(({ type }) => type === neutralType) ? [neutralType] : lineTypes;
  return eventsWithin(fight, query, types).map((event) => {
    const entry = entryOf(fight, event, query.mergePets);
    const { statusId, statusName, otherActionId, otherActionName } = entry.data;
    entry.ability = { id: text(statusId ?? otherActionId), name: text(statusName ?? otherActionName) };
    return entry;
  });
}

export const ENTRIES: Record<Metric, (fight: Fight, query: EntryQuery) => Entry[]> = {
  damage: damageEntries,
  taken: damageEntries,
  healing: healingEntries,
  casts: castEntries,
  uptime: statusEntries,
  deaths: deathEntries,
  interrupts: (fight, query) => counterEntries(fight, query, COUNTER_TYPES.interrupts),
  dispels: (fight, query) => counterEntries(fight, query, COUNTER_TYPES.dispels),
};
