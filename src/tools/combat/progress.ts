import { z } from 'zod';
import { nightStarts, numberPulls, type Pull } from '../../combat/season/bosses.js';
import { type BossProgress, progressOn } from '../../combat/season/progress.js';
import type { FightSummary } from '../../combat/summary.js';
import { groupBy, sumOf } from '../../common/collections.js';
import { maxBytesOr, rowCount } from '../parameters.js';
import { fit, jsonBytes } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { describeStored } from './choose-fight.js';
import { type ListedFight, listFights, listFilter } from './fight-list.js';

const BASIS =
  'breaks: times the boss became untargetable. wipePoints: wipes by breaks and last boss cast. firstDeaths: the first death of each pull, kills too, by killing blow. wipeCauses and firstToDie: that of wipes only.';
const ROOM_FOR_HEADER_BYTES = 700;
/** How many wipe points to try for the boss with most pulls. */
const LIST_LENGTHS = [Infinity, 100, 40, 20, 15, 12, 10, 8, 6, 5, 4, 3];
/** How many times longer the lists of a boss's newest nights and pulls may be. */
const TIMELINE_FACTOR = 4;
const SHORTEST_LIST = 2;

const omitted = (list: unknown[] | undefined, length: number) => Math.max(0, (list?.length ?? 0) - length) || undefined;

/** The first `length` rows as an object, which takes half the bytes. */
const countsByName = (rows: { name: string; count: number }[], length: number) =>
  rows.length > 0 && length > 0
    ? Object.fromEntries(rows.slice(0, length).map(({ name, count }) => [name, count]))
    : undefined;

function abridge(boss: BossProgress, longest: number, mostPulls: number) {
  const { nights, wipePoints, firstDeaths, firstToDie, pullList } = boss;
  const length = Math.max(SHORTEST_LIST, Math.ceil(longest * Math.sqrt(boss.pulls / mostPulls)));
  const timeline = TIMELINE_FACTOR * longest;
  const shownNights = nights.slice(-timeline);
  // Two causes a night say little, and would take the room of other bosses.
  const causes = length > SHORTEST_LIST ? length : 0;
  return {
    ...boss,
    nights: shownNights.map((night) => ({ ...night, wipeCauses: countsByName(night.wipeCauses, causes) })),
    wipeCausesOmitted: sumOf(shownNights, ({ wipeCauses }) => omitted(wipeCauses, causes) ?? 0) || undefined,
    nightsOmitted: omitted(nights, timeline),
    wipePoints: wipePoints.slice(0, length),
    wipePointsOmitted: omitted(wipePoints, length),
    firstDeaths: firstDeaths
      .slice(0, length)
      .map((row) => ({ ...row, victims: row.victims.slice(0, length), victimsOmitted: omitted(row.victims, length) })),
    firstDeathsOmitted: omitted(firstDeaths, length),
    firstToDie: countsByName(firstToDie, length),
    firstToDieOmitted: omitted(firstToDie, length),
    pullList: pullList?.slice(-timeline),
    pullListOmitted: omitted(pullList, timeline),
  };
}

/** Cuts the lists, most for the bosses with fewest pulls, since showing each boss matters more than the rarest wipe. */
function abridgeToFit(bosses: BossProgress[], maxBytes: number) {
  const mostPulls = Math.max(...bosses.map(({ pulls }) => pulls));
  let rows: ReturnType<typeof abridge>[] = [];
  for (const length of LIST_LENGTHS) {
    rows = bosses.map((boss) => abridge(boss, length, mostPulls));
    if (jsonBytes(rows) <= maxBytes - ROOM_FOR_HEADER_BYTES) break;
  }
  return rows;
}

/** Trash has no pull numbers in lists, so here it is numbered as if it were a boss. */
function pullsOf(fights: ListedFight[], everyFight: FightSummary[]): Pull[] {
  const hasTrash = fights.some(({ primary }) => primary.trash);
  const trash = hasTrash ? everyFight.filter(({ trash }) => trash) : [];
  const trashPulls = numberPulls(trash, () => true);
  return fights
    .map(({ primary, pull }) => pull ?? trashPulls.get(primary.id))
    .filter((pull): pull is Pull => pull?.summary.endedAt !== undefined);
}

function noteFor(pulls: Pull[], unreadCount: number, otherCount: number): string | undefined {
  const count = (test: (summary: FightSummary) => unknown) => pulls.filter(({ summary }) => test(summary)).length;
  const caveats: [number, string][] = [
    [count(({ bossHpPercent }) => bossHpPercent === undefined), 'Pulls whose log shows no boss HP'],
    [count(({ bosses }) => bosses), 'Pulls whose HP is that of several bosses together'],
    [count(({ outcome }) => outcome === 'unknown'), 'Pulls with no known outcome, so neither kills nor wipes'],
    [
      count(
        ({ gaps, droppedEvents, deletedEvents, partialStart }) =>
          gaps || droppedEvents || deletedEvents || partialStart,
      ),
      'Pulls that lack their start or some events',
    ],
    [count(({ storedBy }) => storedBy), 'Pulls stored by Afterlog 0.1.0, which lack positions and instant kills'],
    [unreadCount, 'Pulls whose events cannot be read, so not in wipePoints or firstDeaths'],
  ];
  if (pulls.length === 0) {
    const others = `Of the matching fights, ${otherCount} are trash, matches or still running`;
    return `No finished boss pull matches. ${otherCount > 0 ? `${others}: see` : 'See'} combat_recording_list.`;
  }
  const notes = caveats.filter(([number]) => number > 0).map(([number, what]) => `${what}: ${number}.`);
  return notes.join(' ') || undefined;
}

export const combatProgress = defineTool({
  name: 'combat_progress',
  module: 'combat',
  description:
    "Progress by boss and difficulty: each night's pulls, best and wipe causes, where wipes happen, what kills whom first, and ids of the last kill and wipe. Filter as in combat_recording_list.",
  input: {
    ...listFilter,
    listPulls: z.boolean().optional(),
    count: rowCount(100),
    offset,
    maxBytes: maxBytesOr(8000),
  },
  aliases: { boss: 'name' },
  uses: ['encounters', 'reviews'],
  async handler({ includeTrash, listPulls = false, count, offset, maxBytes, ...filter }, context) {
    const { everyFight, fights } = listFights(context.encounters.list(), filter);
    const pulls = pullsOf(includeTrash ? fights : fights.filter(({ pull }) => pull), everyFight);
    const byBoss = [...groupBy(pulls, ({ boss }) => boss).values()];
    const page = byBoss.slice(offset, offset + count);
    const reviews = await context.reviews.of(
      page.flat().map(({ summary }) => summary),
      context.signal,
    );
    const nights = nightStarts(everyFight);
    const bosses = page.map((own) => {
      const reviewed = own.map(({ summary, number, boss, earlierBosses }) => {
        const nightAt = nights.get(summary.id) ?? summary.startedAt;
        return { summary, number, boss, earlierBosses, nightAt, review: reviews.get(summary.id) };
      });
      return progressOn(
        reviewed.sort((a, b) => a.number - b.number),
        listPulls,
      );
    });
    const otherFights = fights.length - pulls.length;
    const unreadCount = [...reviews.values()].filter((review) => !review).length;
    const noted = page.length > 0 ? page.flat() : pulls;
    const note = (fights.length === 0 && describeStored(everyFight)) || noteFor(noted, unreadCount, otherFights);
    return fit(abridgeToFit(bosses, maxBytes), maxBytes, (shown) => ({
      ...paged(offset, shown.length, byBoss.length),
      bossCount: byBoss.length,
      pulls: pulls.length,
      otherFights: otherFights || undefined,
      basis: pulls.length > 0 ? BASIS : undefined,
      note,
      bosses: shown,
    }));
  },
});
