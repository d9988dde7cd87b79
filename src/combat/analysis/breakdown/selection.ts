import { concatenate } from '../../../common/collections.js';
import { dataOf } from '../../fields.js';
import { idMatcher, resolveDigits } from '../../id-matcher.js';
import type { Fight } from '../fight.js';
import { findActors } from '../roster.js';
import { LIMIT_BREAK } from './effect-entries.js';
import { ENTRIES } from './entries.js';
import { abilityNameOf, type Entry, type EntryQuery, type Side } from './entry.js';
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
  const isLimitBreak = [LIMIT_BREAK.id, LIMIT_BREAK.name].some((name) => idMatcher(query)(name));
  const actors: Set<unknown> = isLimitBreak ? new Set([LIMIT_BREAK]) : findActors(fights, query);
  return party === 'source'
    ? (entry) => actors.has(entry.source) || actors.has(entry.actualSource)
    : (entry) => actors.has(entry.target) || actors.has(entry.actualTarget);
}

export function abilityMatcher(fights: Fight[], abilities: string[]): (entry: Entry) => boolean {
  const resolve = (ability: string) =>
    resolveDigits(ability, (isWanted) =>
      fights.some(({ events, summary: { game } }) =>
        events.some((event) => isWanted(dataOf(event).actionId, game) || isWanted(dataOf(event).statusId, game)),
      ),
    );
  const tests = abilities.map(resolve).map(idMatcher);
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
  const isActor = actor !== undefined && actorMatcher(fights, actor, isAboutVictims(metric) ? 'target' : 'source');
  const tests = [
    isActor,
    target !== undefined && actorMatcher(fights, target, 'target'),
    abilities !== undefined && abilityMatcher(fights, abilities),
    round !== undefined && ((entry: Entry) => entry.data.round === round),
  ].filter((test) => test !== false);
  const perFight = fights.map((fight) => ENTRIES[metric](fight, filter));
  const entries = perFight.length === 1 ? (perFight[0] ?? []) : concatenate(perFight);
  const selected = tests.length === 0 ? entries : entries.filter((entry) => tests.every((test) => test(entry)));
  if (metric !== 'casts') return selected;
  // Auto-attacks and pets' casts count for those who ask for them by name.
  const isForPet = (entry: Entry) =>
    entry.figure === 'petCasts' && isActor && !isActor({ ...entry, actualSource: undefined });
  return selected.map((entry) => (abilities || isForPet(entry) ? { ...entry, figure: 'total' } : entry));
}

/** An entry's side. With no known source, damage counts for the target's opponents and healing for its allies. */
export function sideOf(entry: Entry, metric: Metric): Side {
  const { source, target } = entry.tick ?? entry;
  const isEnemy = isAboutVictims(metric)
    ? target?.enemy
    : (source?.enemy ?? (metric === 'damage' ? !target?.enemy : target?.enemy));
  return isEnemy ? 'enemies' : 'players';
}
