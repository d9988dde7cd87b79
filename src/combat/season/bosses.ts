// Which pulls were attempts on the same boss, and which fights were on the same night.

import { groupBy } from '../../common/collections.js';
import { BETWEEN_BOSSES, hpLeftOf } from '../../common/fight-labels.js';
import { DAY_MS } from '../../common/limits.js';
import type { FightSummary } from '../summary.js';

export interface Pull {
  summary: FightSummary;
  /** From 1, among the stored pulls of its boss. */
  number: number;
  /** The same object for all pulls of one boss at one difficulty. */
  boss: { name: string };
  /** Where an encounter has several bosses in a row, how many came before the one that `bossHpPercent` is of. */
  earlierBosses: number;
}

/** A pause this long ends a night. No hour of the day would do: raids run past midnight, in every time zone. */
const NIGHT_GAP_MS = 6 * 3_600_000;

/** The ids of WoW's `ENCOUNTER_START`. */
const WOW_DIFFICULTIES = Object.entries({
  Normal: [1, 14, 173],
  Heroic: [2, 15, 174],
  Mythic: [16, 23],
  'Mythic Keystone': [8],
  'Raid Finder': [7, 17],
  Timewalking: [24, 33],
  '10 Player': [3, 175, 198],
  '20 Player': [148, 215, 226],
  '25 Player': [4, 176],
  '40 Player': [9],
  '10 Player Heroic': [5, 193],
  '25 Player Heroic': [6, 194],
});

export const difficultyNameOf = ({ game, difficulty = 0 }: FightSummary) =>
  game === 'wow' ? WOW_DIFFICULTIES.find(([, ids]) => ids.includes(difficulty))?.[0] : undefined;

/** A fight that is running counts only once the game has marked it. */
export function isBossPull({ trash, mark, endedAt, game, bossId }: FightSummary): boolean {
  if (trash || mark === 'arena' || mark === 'tracker') return false;
  return mark !== undefined || (endedAt !== undefined && (game !== 'wow' || bossId !== undefined));
}

/** An unmarked fight is named after whichever of its bosses lived longest, so its pulls go by all their names. */
export function bossNameOf({ name, mark, bosses, territoryId }: FightSummary): string {
  if (bosses && !mark) return [...new Set(bosses.map((boss) => boss.name))].sort().join(BETWEEN_BOSSES);
  return name ?? (territoryId === undefined ? 'Unknown boss' : `Zone ${territoryId}`);
}

/** FFXIV names no encounters, and has a zone for each difficulty. */
const settingOf = ({ game, mark, name, difficulty, territoryId }: FightSummary) =>
  mark && name ? `${game} ${difficulty} ${name}` : `${game} in ${territoryId}`;

/**
 * An unmarked pull is named after the last boss that it reached, so one encounter has several names. Bosses that were
 * fought in the same pull are given the name of the oldest pull.
 */
function numberInSetting(oldestFirst: FightSummary[]): Pull[] {
  const bosses = new Map(oldestFirst.map(bossNameOf).map((name) => [name, { name }]));
  const names = [...bosses.keys()];
  for (const summary of names.length > 1 ? oldestFirst : []) {
    const met = new Set([bossNameOf(summary), ...summary.enemyNames].map((name) => bosses.get(name)));
    const [first, ...others] = names.filter((name) => met.has(bosses.get(name)));
    for (const name of others) bosses.set(name, bosses.get(first ?? name) ?? { name });
  }
  const counts = new Map<Pull['boss'], number>();
  return oldestFirst.map((summary) => {
    const name = bossNameOf(summary);
    const boss = bosses.get(name) ?? { name };
    const number = (counts.get(boss) ?? 0) + 1;
    counts.set(boss, number);
    const own = name.split(BETWEEN_BOSSES);
    const met = summary.enemyNames.filter((enemy) => bosses.has(enemy) || own.includes(enemy));
    const earlierBosses = met.findIndex((enemy) => enemy === name || own.includes(enemy));
    return { summary, number, boss, earlierBosses: Math.max(0, earlierBosses) };
  });
}

/** The boss pulls by their ids. `newestFirst` has one copy of each stored fight. */
export function numberPulls(newestFirst: FightSummary[], isPull = isBossPull): Map<string, Pull> {
  const pulls = new Map<string, Pull>();
  for (const summaries of groupBy(newestFirst.filter(isPull).reverse(), settingOf).values()) {
    for (const pull of numberInSetting(summaries)) pulls.set(pull.summary.id, pull);
  }
  return pulls;
}

/** For each fight's id, when the first fight of its night began. */
export function nightStarts(newestFirst: FightSummary[]): Map<string, number> {
  const starts = new Map<string, number>();
  let [nightAt, lastAt] = [-Infinity, -Infinity];
  for (const { id, startedAt, durationMs } of newestFirst.toReversed()) {
    if (startedAt - lastAt >= NIGHT_GAP_MS || startedAt - nightAt >= DAY_MS) nightAt = startedAt;
    lastAt = Math.max(lastAt, startedAt + durationMs);
    starts.set(id, nightAt);
  }
  return starts;
}

/** Summed over the bosses, since a pull that never reached the second has only the first one's HP. */
const hpTakenOf = (summary: FightSummary) => (100 - (hpLeftOf(summary) ?? 100)) * (summary.bosses?.length ?? 1);

type Attempt = Pick<Pull, 'summary'> & Partial<Pull>;

/** Sorts kills first, the fastest leading, and then the pulls that got furthest. */
export function bestFirst(a: Attempt, b: Attempt): number {
  const [isKillA, isKillB] = [a.summary.outcome === 'kill', b.summary.outcome === 'kill'];
  if (isKillA !== isKillB) return isKillA ? -1 : 1;
  // A kill whose start was missed only looks fast.
  const byStart = Number(a.summary.partialStart) - Number(b.summary.partialStart);
  if (isKillA) return byStart || a.summary.durationMs - b.summary.durationMs;
  return (
    (b.earlierBosses ?? 0) - (a.earlierBosses ?? 0) ||
    hpTakenOf(b.summary) - hpTakenOf(a.summary) ||
    b.summary.durationMs - a.summary.durationMs
  );
}
