// The words for fights, actors and deaths.
import { groupBy } from '../../common/collections.js';
import { fullTitleOf, hpLeftOf } from '../../common/fight-labels.js';
import { formatElapsed } from '../../common/text.js';
import { dateOnly, percent, timeOfDay } from '../format.js';
import { type Death, type Fight, isRunning } from './fight-data.js';

interface Named {
  id: string;
  name?: string;
}

const ID_TAIL_LENGTH = 4;

export const joined = (...parts: (string | number | false | undefined)[]) => parts.filter(Boolean).join(' · ');

export const nameOf = ({ id, name }: Named) => name || (id === 'none' ? 'Unknown' : id);

/** Names those in a list. Namesakes get a piece of their id, which unlike a number does not depend on the order. */
export function namesAmong(all: Named[]): (one: Named) => string {
  const byName = groupBy(all, nameOf);
  return (one) => {
    const namesakes = byName.get(nameOf(one))?.filter(({ id }) => id !== one.id) ?? [];
    if (namesakes.length === 0) return nameOf(one);
    const isOwn = (part: string) => !namesakes.some(({ id }) => id.includes(part));
    // WoW's ids have many parts, and units that spawn together can differ in any of them.
    const candidates = [one.id.slice(-ID_TAIL_LENGTH), ...one.id.split('-').reverse()];
    return `${nameOf(one)} (${candidates.find(isOwn) ?? one.id})`;
  };
}

export function teamName(team: string | undefined): string | undefined {
  return team && (team === 'ours' ? 'Our team' : team === 'theirs' ? 'Enemy team' : `Team ${team}`);
}

export const fightName = (fight: Fight) => fullTitleOf(fight).trim() || 'Unnamed fight';
export const pullName = ({ pull }: Fight) => (pull === undefined ? undefined : `Pull ${pull}`);

export function outcomeOf(fight: Fight): string {
  if (isRunning(fight)) return 'Running';
  const isMatch = fight.mark === 'arena';
  return { kill: isMatch ? 'Win' : 'Kill', wipe: isMatch ? 'Loss' : 'Wipe', unknown: 'Ended' }[fight.outcome];
}

export function describeResult(fight: Fight): string {
  const hpLeft = hpLeftOf(fight);
  return joined(
    `${outcomeOf(fight)}${hpLeft ? ` at ${percent(hpLeft)}` : ''}`,
    formatElapsed(fight.durationMs),
    `${dateOnly(fight.startedAt)} ${timeOfDay(fight.startedAt)}`,
  );
}

/** Enough to tell a pull from every other in a menu. */
export const describePull = (fight: Fight) => joined(fightName(fight), pullName(fight), describeResult(fight));

export const NO_LETHAL_HIT = 'No lethal hit';
/** FFXIV sums the ticks on a target, and names no action for them. */
export const TICK_NAME = 'Over time';

/** With `noLethalHit`, the result's `killingBlow` is only the last hit, which the victim survived. */
export function causeOf({ killingBlow: blow, noLethalHit }: Death): string {
  if (!blow || noLethalHit) return NO_LETHAL_HIT;
  return `${blow.actionName ?? TICK_NAME}${blow.inferred ? ' (inferred)' : ''}`;
}
