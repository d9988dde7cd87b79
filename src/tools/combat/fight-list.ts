// The arguments by which combat_recording_list and combat_progress choose fights and put them in order.
import { z } from 'zod';
import type { FightCopies } from '../../combat/fight-copies.js';
import { bestFirst, numberPulls, type Pull } from '../../combat/season/bosses.js';
import type { StoredFight } from '../../recorder/fights/fights.js';
import { actorId } from '../parameters.js';
import { fightFilter, findFights } from './choose-fight.js';

export const listFilter = {
  ...fightFilter,
  actor: actorId().optional(),
  source: z.string().optional(),
  sort: z.enum(['newest', 'oldest', 'best', 'longest']).optional(),
};

type ListFilter = z.output<z.ZodObject<typeof listFilter>>;

export interface ListedFight extends FightCopies {
  pull: Pull | undefined;
}

const attemptOf = ({ pull, primary }: ListedFight) => pull ?? { summary: primary };

const ORDERS: Record<NonNullable<ListFilter['sort']>, (newestFirst: ListedFight[]) => ListedFight[]> = {
  newest: (fights) => fights,
  oldest: (fights) => fights.reverse(),
  // Every pack of trash is a quick kill.
  best: (fights) => fights.sort((a, b) => Number(!a.pull) - Number(!b.pull) || bestFirst(attemptOf(a), attemptOf(b))),
  longest: (fights) => fights.sort((a, b) => b.primary.durationMs - a.primary.durationMs),
};

/** `everyFight` is one copy of each stored fight, newest first. A pull's number does not depend on the filter. */
export function listFights(stored: StoredFight[], { sort = 'newest', ...filter }: ListFilter) {
  const all = findFights(stored);
  const everyFight = all.map(({ primary }) => primary);
  const pulls = numberPulls(everyFight);
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const fights = (isFiltered ? findFights(stored, filter) : all).map(({ primary, others }) => ({
    primary,
    others,
    pull: pulls.get(primary.id),
  }));
  return { everyFight, fights: ORDERS[sort](fights) };
}
