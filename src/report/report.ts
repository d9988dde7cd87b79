// What a report says, whichever format it is written in. Every string here is plain text, which a format must escape.

import { getOrCreate, sumOf } from '../common/collections.js';
import { BETWEEN_BOSSES, fullTitleOf } from '../common/fight-labels.js';
import { ratesPerSecond } from '../common/rate-series.js';
import { formatElapsed } from '../common/text.js';
import { type BossFacts, type Breakdown, type CallTool, gather, type Progress, type ReportScope } from './gather.js';

export interface ReportOptions extends ReportScope {
  anonymise?: boolean;
}

/** A list with a figure for each row. `value` is the length of the row's bar, if it has one. */
export interface Ranking {
  title: string;
  caption?: string;
  rows: { label: string; detail?: string; figure: string; value?: number }[];
}

export interface ReportedPull {
  number: number;
  date: string;
  isKill: boolean;
  result: string;
  /** Of the encounter's first boss, and absent if unknown. */
  bossHpPercent?: number;
  length: string;
  lastCast: string;
  firstDeath: string;
}

export interface Timeline {
  durationMs: number;
  bucketMs: number;
  /** The raid's, for each bucket. */
  dps: number[];
  deaths: { elapsedMs: number; label: string }[];
}

export interface BossSection {
  title: string;
  zone?: string;
  figures: { label: string; figure: string }[];
  pulls: ReportedPull[];
  /** Of all the pulls. */
  rankings: Ranking[];
  bestPull: { title: string; timeline: Timeline; rankings: Ranking[] };
}

export interface Report {
  title: string;
  /** The night's date, or the first and the last. */
  dates: string[];
  summary: string;
  bosses: BossSection[];
  notes: string[];
}

type Rename = (name: string) => string;
type PullOutline = Pick<Progress['best'], 'outcome' | 'boss' | 'bossHpPercent'>;

const VICTIMS_SHOWN = 4;

const whole = (value: number) => Math.round(value).toLocaleString('en-US');
const counted = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(', ');
const castOf = (cast: Progress['best']['lastCast']) => (cast ? `${cast.name} #${cast.ordinal}` : '');
const hpOf = (percent: number | undefined, boss?: string) =>
  percent === undefined ? undefined : `${boss === undefined ? '' : `${boss} at `}${percent.toFixed(1)}%`;

function resultOf({ outcome, boss, bossHpPercent }: PullOutline): string {
  if (outcome === 'kill') return 'Kill';
  return joined(outcome === 'wipe' ? 'Wipe' : 'Unfinished', hpOf(bossHpPercent, boss));
}

function timeOf(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? formatElapsed(ms) : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function nightsOf({ nights }: Progress): Ranking {
  const rows = nights.map(({ date, pulls, kills, boss, bestHpPercent }) => ({
    label: date,
    detail: kills > 0 ? counted(kills, 'kill') : bestHpPercent === undefined ? '' : `best ${hpOf(bestHpPercent, boss)}`,
    figure: counted(pulls, 'pull'),
    value: pulls,
  }));
  return { title: 'Nights', caption: 'Newest first', rows: rows.length > 1 ? rows.reverse() : [] };
}

function wipesOf({ wipePoints, wipesByBreaks }: Progress): Ranking {
  const rows = wipePoints.map(({ boss, breaks = 0, lastCast, wipes, medianHpPercent, medianDurationMs = 0 }) => ({
    label: castOf(lastCast) || 'No cast seen',
    detail: joined(
      wipesByBreaks && (breaks > 0 ? `after break ${breaks}` : 'before any break'),
      hpOf(medianHpPercent, boss),
      formatElapsed(medianDurationMs),
    ),
    figure: counted(wipes, 'wipe'),
    value: wipes,
  }));
  const caption = `By the boss's last cast, with median HP and time${wipesByBreaks ? '. In a break the boss is untargetable' : ''}`;
  return { title: 'Where we wipe', caption, rows };
}

function firstDeathsOf({ firstDeaths }: Progress, rename: Rename): Ranking {
  const rows = firstDeaths.map(({ ability, count, victims }) => ({
    label: ability,
    detail: joined(
      ...victims.slice(0, VICTIMS_SHOWN).map((victim) => `${rename(victim.name)} ×${victim.count}`),
      victims.length > VICTIMS_SHOWN && counted(victims.length - VICTIMS_SHOWN, 'other'),
    ),
    figure: counted(count, 'pull'),
    value: count,
  }));
  return { title: 'What kills us first', caption: 'The first death of each pull', rows };
}

function tallyOf(title: string, breakdown: Breakdown | undefined, rename: Rename): Ranking {
  const rows = (breakdown?.rows ?? []).map(({ id, name = id, job, total }) => ({
    label: rename(name),
    detail: job,
    figure: whole(total),
    value: total,
  }));
  return { title, rows };
}

function ratesOf(title: string, breakdown: Breakdown | undefined, rename: Rename): Ranking {
  const all = breakdown?.rows ?? [];
  const rows = all.map(({ id, name = id, job, perSecond = 0, combinedPerSecond = perSecond }) => ({
    label: id === 'limit-break' ? name : rename(name),
    detail: job,
    figure: whole(combinedPerSecond),
    value: combinedPerSecond,
  }));
  const caption = joined(
    all.some((row) => row.overheal) ? 'Raw, with pets and overheal' : 'Raw, with pets',
    all.some((row) => row.estimatedTicks) && 'ticks estimated',
  );
  return { title, caption, rows: rows.filter(({ value }) => value > 0) };
}

function deathsOf({ deaths }: BossFacts, rename: Rename): Ranking {
  const rows = deaths.map(({ id, name = id, elapsedMs, killingBlow, noLethalHit }) => ({
    label: rename(name),
    detail: noLethalHit ? 'No lethal hit' : killingBlow?.actionName,
    figure: formatElapsed(elapsedMs),
  }));
  return { title: 'Deaths', rows };
}

function timelineOf({ progress, bucketMs, damage, deaths }: BossFacts, rename: Rename): Timeline {
  const { durationMs } = progress.best;
  return {
    durationMs,
    bucketMs,
    dps: ratesPerSecond(damage?.series ?? [], durationMs),
    deaths: deaths.map(({ id, name = id, elapsedMs }) => ({
      elapsedMs,
      label: joined(rename(name), formatElapsed(elapsedMs)),
    })),
  };
}

function pullsOf({ pullList = [] }: Progress, rename: Rename): ReportedPull[] {
  return pullList.map(({ firstDeath: death, ...pull }) => ({
    number: pull.pull,
    date: pull.date,
    isKill: pull.outcome === 'kill',
    result: resultOf(pull),
    bossHpPercent: pull.outcome === 'kill' || pull.boss !== undefined ? 0 : pull.bossHpPercent,
    length: formatElapsed(pull.durationMs),
    lastCast: castOf(pull.lastCast),
    firstDeath: death
      ? joined(rename(death.name), death.ability ?? 'no lethal hit', formatElapsed(death.elapsedMs))
      : '',
  }));
}

/** Some bosses, such as a copy of a raider, go by a player's name. */
function bossNameOf({ progress: { name }, damage, healing, deaths }: BossFacts, rename: Rename): string {
  const players = [...(damage?.rows ?? []), ...(healing?.rows ?? []), ...deaths];
  const hide = (boss: string) => (players.some((player) => player.name === boss) ? rename(boss) : boss);
  return name.split(BETWEEN_BOSSES).map(hide).join(BETWEEN_BOSSES);
}

function sectionOf(facts: BossFacts, rename: Rename): BossSection {
  const { progress } = facts;
  const name = bossNameOf(facts, rename);
  const { zone, best, firstKill } = progress;
  const hasRows = ({ rows }: Ranking) => rows.length > 0;
  return {
    title: fullTitleOf({ ...progress, name }),
    zone,
    figures: [
      { label: 'Pulls', figure: whole(progress.pulls) },
      { label: 'Kills', figure: whole(progress.kills) },
      firstKill
        ? { label: 'Fastest kill', figure: formatElapsed(best.durationMs) }
        : { label: 'Lowest boss HP', figure: hpOf(best.bossHpPercent, best.boss) ?? 'unknown' },
      { label: 'In combat', figure: timeOf(progress.durationMs) },
    ],
    pulls: pullsOf(progress, rename),
    rankings: [
      firstDeathsOf(progress, rename),
      wipesOf(progress),
      nightsOf(progress),
      tallyOf('Interrupts', facts.interrupts, rename),
      tallyOf('Dispels', facts.dispels, rename),
    ].filter(hasRows),
    bestPull: {
      title: `Best pull: ${joined(
        `number ${best.pull}`,
        resultOf(best).replace(/^./, (first) => first.toLowerCase()),
        formatElapsed(best.durationMs),
      )}`,
      timeline: timelineOf(facts, rename),
      rankings: [
        ratesOf('DPS', facts.damage, rename),
        ratesOf('HPS', facts.healing, rename),
        deathsOf(facts, rename),
      ].filter(hasRows),
    },
  };
}

/** Each player has one alias throughout the report. */
function aliases(): Rename {
  const given = new Map<string, string>();
  return (name) => getOrCreate(given, name, () => `Player ${given.size + 1}`);
}

/** A report of a night or of a boss. Throws `not_found` if no boss pull matches. */
export async function buildReport(call: CallTool, { anonymise, ...scope }: ReportOptions = {}): Promise<Report> {
  const { bosses, notes } = await gather(call, scope);
  const rename = anonymise ? aliases() : String;
  const all = bosses.map(({ progress }) => progress);
  const days = [...new Set(all.flatMap(({ nights }) => nights.map(({ date }) => date)))].sort();
  const [name, otherName] = new Set(bosses.map((facts) => bossNameOf(facts, rename)));
  const total = (key: 'pulls' | 'kills' | 'durationMs') => sumOf(all, (boss) => boss[key]);
  const omitted = sumOf(all, ({ pullListOmitted = 0 }) => pullListOmitted);
  return {
    title: days.length === 1 ? 'Raid night' : otherName === undefined && name ? name : 'Raid progress',
    dates: days.filter((_, index) => index === 0 || index === days.length - 1),
    summary: joined(
      days.length > 1 && counted(days.length, 'night'),
      counted(total('pulls'), 'pull'),
      counted(total('kills'), 'kill'),
      `${timeOf(total('durationMs'))} in combat`,
    ),
    bosses: bosses.map((facts) => sectionOf(facts, rename)),
    notes: omitted > 0 ? [...notes, `Charts, interrupts and dispels leave out the oldest ${omitted} pulls.`] : notes,
  };
}
