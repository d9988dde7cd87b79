import { groupBy, sumOf } from '../../../common/collections.js';
import type { Data } from '../../../events/event.js';
import { overhealOf, percent, rounded } from '../../fields.js';
import { coveredMs, type Interval } from '../intervals.js';
import { castFigures } from './cast-figures.js';
import type { Grouping } from './dimensions.js';
import { type Entry, sumOfFigure } from './entry.js';
import type { Metric } from './metrics.js';

export type Figures = { total: number; combined?: number } & Data;

/** What a row is ranked by. */
export const rankedAmount = ({ total, combined }: Figures) => combined ?? total;

/** `by` is what the entries have in common, if they make a row. */
type Measure = (entries: Entry[], durationMs: number, by?: Grouping) => Figures;

const rate = (amount: number, durationMs: number) =>
  durationMs > 0 ? rounded((amount * 1000) / durationMs) : undefined;

function hitFigures(entries: Entry[], durationMs: number): Figures {
  let [total, hits, max, rolled, crits, directHits, misses, absorbed, friendlyFire] = [0, 0, 0, 0, 0, 0, 0, 0, 0];
  for (const { type, data, amount, figure } of entries) {
    if (figure === 'absorbed') absorbed += amount;
    if (figure === 'friendlyFire') friendlyFire += amount;
    if (figure !== 'total') continue;
    if (type === 'miss') {
      misses++;
      continue;
    }
    total += amount;
    hits++;
    max = Math.max(max, amount);
    // A summed tick does not say whether any of it was critical.
    if (data.unattributed !== true) rolled++;
    if (data.critical === true) crits++;
    if (data.directHit === true) directHits++;
  }
  return {
    total,
    perSecond: rate(total, durationMs),
    hits,
    max,
    critPercent: percent(crits, rolled),
    directHitPercent: percent(directHits, rolled) || undefined,
    misses: misses || undefined,
    absorbed: absorbed || undefined,
    friendlyFire: friendlyFire || undefined,
  };
}

/** The shares of ticks that are not themselves among the entries, and so are not in their total. */
function estimatedTicksOf(entries: Entry[]): number {
  const shares = entries.filter(({ tick }) => tick !== undefined);
  if (shares.length === 0) return 0;
  const counted = new Set<unknown>(entries.filter(({ source }) => source === undefined));
  return sumOf(shares, ({ tick, amount }) => (counted.has(tick) ? 0 : amount));
}

/** Adds the figure that rows are ranked by, where that is more than the total. */
function withCombined(figures: Figures, entries: Entry[], durationMs: number, shielded = 0): Figures {
  const estimatedTicks = estimatedTicksOf(entries);
  if (estimatedTicks + shielded === 0) return figures;
  const combined = figures.total + estimatedTicks + shielded;
  return {
    ...figures,
    estimatedTicks: estimatedTicks || undefined,
    combined,
    combinedPerSecond: rate(combined, durationMs),
  };
}

const damageFigures: Measure = (entries, durationMs) =>
  withCombined(hitFigures(entries, durationMs), entries, durationMs);

function takenFigures(entries: Entry[], durationMs: number): Figures {
  const onPets = sumOf(entries, ({ actualTarget, figure, amount }) =>
    actualTarget && figure === 'total' ? amount : 0,
  );
  return { ...hitFigures(entries, durationMs), onPets: onPets || undefined };
}

function healingFigures(entries: Entry[], durationMs: number): Figures {
  const figures = withCombined(hitFigures(entries, durationMs), entries, durationMs, sumOfFigure(entries, 'absorbed'));
  const known = entries.flatMap((entry) => (entry.figure === 'total' && overhealOf(entry.data)) || []);
  if (known.length === 0) return figures;
  const overheal = sumOf(known, (heal) => heal.overheal);
  return {
    ...figures,
    effective: figures.total - overheal,
    overheal,
    overhealPercent: percent(overheal, figures.total),
    overhealEstimated: known.some((heal) => heal.estimated) || undefined,
  };
}

/** The time during which at least one of these statuses was on at least one target. */
export function uptimeMs(entries: Entry[], bounds?: Interval): number {
  return sumOf(groupBy(entries, (entry) => entry.fight).values(), (spans) => coveredMs(spans, bounds));
}

function uptimeFigures(entries: Entry[], durationMs: number, by?: Grouping): Figures {
  const total = uptimeMs(entries);
  const targetCount = by === 'target' ? undefined : new Set(entries.map((entry) => entry.target?.id)).size;
  return { total, uptimePercent: percent(total, durationMs), applications: entries.length, targetCount };
}

function tallyFigures(entries: Entry[]): Figures {
  return { total: entries.length, inferred: sumOf(entries, ({ data }) => Number(data.inferred === true)) || undefined };
}

export const MEASURES: Record<Metric, Measure> = {
  damage: damageFigures,
  taken: takenFigures,
  healing: healingFigures,
  casts: castFigures,
  uptime: uptimeFigures,
  deaths: tallyFigures,
  interrupts: tallyFigures,
  dispels: tallyFigures,
};
