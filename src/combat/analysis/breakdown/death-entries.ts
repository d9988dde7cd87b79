import { dataOf } from '../../fields.js';
import { type Death, explainDeaths, findDeaths } from '../deaths/deaths.js';
import type { Fight } from '../fight.js';
import { type Entry, type EntryQuery, entryOf, isWithin } from './entry.js';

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
export function deathEntries(fight: Fight, query: EntryQuery): Entry[] {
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
