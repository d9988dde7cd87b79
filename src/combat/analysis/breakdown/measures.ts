import { groupBy, sumOf } from '../../../common/collections.js';
import type { Data } from '../../../events/event.js';
import { amountOf, overhealOf, percent, rounded } from '../../fields.js';
import { coveredMs, type Interval } from '../intervals.js';
import { castFigures } from './cast-figures.js';
import type { Grouping } from './dimensions.js';
import type { Entry } from './entries.js';
import type { Metric } from './metrics.js';

export type Figures = { total: number } & Data;

/** `by` is what the entries have in common, if they make a row. */
type Measure = (entries: Entry[], durationMs: number, by?: Grouping) => Figures;

function hitFigures(entries: Entry[], durationMs: number): Figures {
  let [total, hits, max, rolled, crits, directHits, misses, absorbed] = [0, 0, 0, 0, 0, 0, 0, 0];
  for (const { type, data, amount } of entries) {
    if (type === 'absorb') absorbed += amountOf(data);
    if (type === 'miss') misses++;
    if (type !== 'damage' && type !== 'heal') continue;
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
    perSecond: durationMs > 0 ? rounded((total * 1000) / durationMs) : undefined,
    hits,
    max,
    critPercent: percent(crits, rolled),
    directHitPercent: percent(directHits, rolled) || undefined,
    misses: misses || undefined,
    absorbed: absorbed || undefined,
  };
}

function healingFigures(entries: Entry[], durationMs: number): Figures {
  const figures = hitFigures(entries, durationMs);
  const known = entries.flatMap((entry) => (entry.type === 'heal' && overhealOf(entry.data)) || []);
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
  damage: hitFigures,
  taken: hitFigures,
  healing: healingFigures,
  casts: castFigures,
  uptime: uptimeFigures,
  deaths: tallyFigures,
  interrupts: tallyFigures,
  dispels: tallyFigures,
};
