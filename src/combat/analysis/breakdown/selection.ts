import { concatenate } from '../../../common/collections.js';
import { idMatcher } from '../../id-matcher.js';
import type { Fight } from '../fight.js';
import { findActors } from '../roster.js';
import { abilityNameOf, ENTRIES, type Entry, type EntryQuery, type Side } from './entries.js';
import { isAboutVictims, type Metric } from './metrics.js';

export interface EntryFilter extends EntryQuery {
  /** The victim for `taken` and `deaths`, else the source. */
  actor?: string;
  target?: string;
  /** Actions or statuses, by id or name. */
  abilities?: string[];
  round?: number;
}

/** A pet can be asked for by name although it is merged. */
function actorMatcher(fights: Fight[], query: string, party: 'source' | 'target'): (entry: Entry) => boolean {
  const actors: Set<unknown> = findActors(fights, query);
  return party === 'source'
    ? (entry) => actors.has(entry.source) || actors.has(entry.actualSource)
    : (entry) => actors.has(entry.target) || actors.has(entry.actualTarget);
}

export function abilityMatcher(abilities: string[]): (entry: Entry) => boolean {
  const tests = abilities.map(idMatcher);
  return (entry) => {
    const { type, data, fight, ability } = entry;
    const ownId = type.startsWith('status_') ? data.statusId : (data.actionId ?? data.statusId);
    const { game } = fight.summary;
    return tests.some(
      (isWanted) =>
        isWanted(ownId, game) ||
        isWanted(abilityNameOf(entry)) ||
        (ability !== undefined && (isWanted(ability.id, game) || isWanted(data.actionName))),
    );
  };
}

export function selectEntries(fights: Fight[], filter: EntryFilter): Entry[] {
  const { metric, actor, target, abilities, round } = filter;
  const tests = [
    actor !== undefined && actorMatcher(fights, actor, isAboutVictims(metric) ? 'target' : 'source'),
    target !== undefined && actorMatcher(fights, target, 'target'),
    abilities !== undefined && abilityMatcher(abilities),
    round !== undefined && ((entry: Entry) => entry.data.round === round),
  ].filter((test) => test !== false);
  const perFight = fights.map((fight) => ENTRIES[metric](fight, filter));
  const entries = perFight.length === 1 ? (perFight[0] ?? []) : concatenate(perFight);
  return tests.length === 0 ? entries : entries.filter((entry) => tests.every((test) => test(entry)));
}

/** An entry's side. With no known source, damage counts for the target's opponents and healing for its allies. */
export function sideOf({ source, target }: Entry, metric: Metric): Side {
  const isEnemy = isAboutVictims(metric)
    ? target?.enemy
    : (source?.enemy ?? (metric === 'damage' ? !target?.enemy : target?.enemy));
  return isEnemy ? 'enemies' : 'players';
}
