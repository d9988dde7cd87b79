// Sums up the pulls of one boss.

import { groupBy, sumOf } from '../../common/collections.js';
import { hpLeftOf } from '../../common/fight-labels.js';
import { localDate } from '../../common/text.js';
import type { PullReview } from '../summary.js';
import { bestFirst, bossNameOf, difficultyNameOf, type Pull } from './bosses.js';

export interface ReviewedPull extends Pull {
  nightAt: number;
  /** Absent if the pull's events could not be read. */
  review: PullReview | undefined;
}

const NO_LETHAL_HIT = 'No lethal hit';

const isKill = ({ summary }: Pull) => summary.outcome === 'kill';
const isWipe = ({ summary }: Pull) => summary.outcome === 'wipe';

function median(values: (number | undefined)[]): number | undefined {
  const sorted = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : Math.round(5 * (low + high)) / 10;
}

function largestGroupsFirst<Value>(values: Value[], keyOf: (value: Value) => string): [string, Value[]][] {
  return [...groupBy(values, keyOf)].sort(([, a], [, b]) => b.length - a.length);
}

/** How many there are of each name, most first. */
const tally = (names: string[]) =>
  largestGroupsFirst(names, (name) => name).map(([name, { length }]) => ({ name, count: length }));

const firstDeathsIn = (pulls: ReviewedPull[]) =>
  pulls.flatMap(({ review }) =>
    review?.firstDeath ? { ...review.firstDeath, ability: review.firstDeath.ability ?? NO_LETHAL_HIT } : [],
  );

/** The boss that an HP figure is of, where it is not the one that the encounter is named after. */
const laterBossOf = ({ summary, boss }: Pull) => (bossNameOf(summary) === boss.name ? undefined : bossNameOf(summary));

function describePull(pull: ReviewedPull) {
  const { id, outcome, bosses, durationMs, deaths } = pull.summary;
  const { breaks, lastCast } = (isKill(pull) ? undefined : pull.review) ?? {};
  return {
    pull: pull.number,
    encounterId: id,
    date: localDate(pull.nightAt),
    outcome,
    boss: laterBossOf(pull),
    bossHpPercent: hpLeftOf(pull.summary),
    bosses: isKill(pull) ? undefined : bosses,
    durationMs,
    deaths,
    breaks,
    lastCast,
  };
}

const pointTo = (pull: ReviewedPull | undefined) =>
  pull && { pull: pull.number, date: localDate(pull.nightAt), encounterId: pull.summary.id };

const bestOf = (pulls: ReviewedPull[]) => pulls.reduce((best, pull) => (bestFirst(pull, best) < 0 ? pull : best));

function describeNight([nightAt, pulls]: [number, ReviewedPull[]]) {
  const best = bestOf(pulls);
  return {
    date: localDate(nightAt),
    pulls: pulls.length,
    kills: pulls.filter(isKill).length,
    bestPull: best.number,
    boss: laterBossOf(best),
    bestHpPercent: hpLeftOf(best.summary),
    medianHpPercent: median(
      pulls.filter((pull) => pull.earlierBosses === best.earlierBosses).map(({ summary }) => hpLeftOf(summary)),
    ),
    wipeCauses: tally(firstDeathsIn(pulls.filter(isWipe)).map(({ ability }) => ability)),
  };
}

function wipePointsOf(wipes: ReviewedPull[]) {
  const placeOf = (pull: ReviewedPull) => ({
    boss: laterBossOf(pull),
    breaks: pull.review?.breaks,
    lastCast: pull.review?.lastCast,
  });
  const reviewed = wipes.filter(({ review }) => review);
  return largestGroupsFirst(reviewed, (pull) => JSON.stringify(placeOf(pull))).map(([, pulls]) => ({
    ...pulls.slice(0, 1).map(placeOf)[0],
    wipes: pulls.length,
    medianHpPercent: median(pulls.map(({ summary }) => hpLeftOf(summary))),
    medianDurationMs: median(pulls.map(({ summary }) => summary.durationMs)),
  }));
}

function firstDeathsOf(pulls: ReviewedPull[]) {
  return largestGroupsFirst(firstDeathsIn(pulls), ({ ability }) => ability).map(([ability, ofAbility]) => ({
    ability,
    count: ofAbility.length,
    victims: tally(ofAbility.map(({ name }) => name)),
  }));
}

/** `pulls` are oldest first, and there is at least one. */
export function progressOn(pulls: ReviewedPull[], withPullList: boolean) {
  const best = bestOf(pulls);
  const { zone, difficulty } = best.summary;
  const [kills, wipes] = [pulls.filter(isKill), pulls.filter(isWipe)];
  const wipesByBreaks = [...groupBy(wipes, ({ review }) => review?.breaks)]
    .flatMap(([breaks, own]) => (breaks === undefined ? [] : [{ breaks, wipes: own.length }]))
    .sort((a, b) => a.breaks - b.breaks);
  return {
    name: best.boss.name,
    difficulty,
    difficultyName: difficultyNameOf(best.summary),
    zone,
    pulls: pulls.length,
    kills: kills.length,
    wipes: wipes.length,
    durationMs: sumOf(pulls, ({ summary }) => summary.durationMs),
    best: describePull(best),
    firstKill: kills[0] && { pull: kills[0].number, date: localDate(kills[0].nightAt) },
    lastKill: pointTo(kills.at(-1)),
    lastWipe: pointTo(wipes.at(-1)),
    nights: [...groupBy(pulls, ({ nightAt }) => nightAt)].map(describeNight),
    wipesByBreaks: wipesByBreaks.some(({ breaks }) => breaks > 0) ? wipesByBreaks : undefined,
    wipePoints: wipePointsOf(wipes),
    firstDeaths: firstDeathsOf(pulls),
    firstToDie: tally(firstDeathsIn(wipes).map(({ name }) => name)),
    pullList: withPullList
      ? pulls.map((pull) => ({
          ...describePull(pull),
          startedAt: pull.summary.startedAt,
          firstDeath: pull.review?.firstDeath,
        }))
      : undefined,
  };
}

export type BossProgress = ReturnType<typeof progressOn>;
