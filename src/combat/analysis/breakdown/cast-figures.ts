import { groupBy, sumOf } from '../../../common/collections.js';
import { rounded } from '../../fields.js';
import type { Fight } from '../fight.js';
import { coveredMs, type Interval, untargetablePeriods } from '../intervals.js';
import type { Grouping } from './dimensions.js';
import { type Entry, sumOfFigure } from './entry.js';

const LISTED_TIMES = 40;
const LISTED_GAPS = 3;

type CastGap = Interval & { fight: Fight };

const lengthMs = (gap: Interval) => gap.toMs - gap.fromMs;

/** The times between one caster's consecutive casts. With `whileAlive`, a gap ends where the caster died. */
function gapsBetween(casts: Entry[], whileAlive: boolean): CastGap[] {
  return [...groupBy(casts, (cast) => cast.source).values()].flatMap((own) => {
    const [first] = own.sort((a, b) => a.fromMs - b.fromMs);
    if (!first) return [];
    const { fight, source } = first;
    const deathsMs = whileAlive ? fight.deathTimesMs(source?.id) : [];
    return own.slice(1).map((cast, index) => {
      const fromMs = own[index]?.fromMs ?? 0;
      return { fight, fromMs, toMs: Math.min(cast.fromMs, deathsMs.find((atMs) => atMs >= fromMs) ?? Infinity) };
    });
  });
}

function describeGap(gap: CastGap) {
  const untargetableMs = coveredMs(untargetablePeriods(gap.fight), gap) || undefined;
  return { fromMs: gap.fromMs, durationMs: lengthMs(gap), untargetableMs };
}

function gapFigures(casts: Entry[], ofCaster: boolean) {
  const gaps = gapsBetween(casts, ofCaster).sort((a, b) => lengthMs(b) - lengthMs(a));
  const [longest, shortest] = [gaps[0], gaps.at(-1)];
  if (!longest || !shortest) return {};
  return {
    gapMs: { min: lengthMs(shortest), mean: Math.round(sumOf(gaps, lengthMs) / gaps.length), max: lengthMs(longest) },
    longestGaps: ofCaster ? gaps.slice(0, LISTED_GAPS).map(describeGap) : undefined,
  };
}

function castTimes(casts: Entry[]) {
  if (casts.some((cast) => cast.fight !== casts[0]?.fight)) return {};
  const times = [...new Set(casts.map((cast) => cast.fromMs))].sort((a, b) => a - b);
  return { timesMs: times.slice(0, LISTED_TIMES), timesOmitted: Math.max(0, times.length - LISTED_TIMES) || undefined };
}

export function castFigures(entries: Entry[], durationMs: number, by?: Grouping) {
  const casts = entries.filter(({ figure }) => figure === 'total');
  const keepsCasterBusy = ({ actualSource, fromMs }: Entry) => fromMs >= 0 && !actualSource;
  return {
    total: casts.length,
    perMinute: durationMs > 0 ? rounded((casts.length * 60_000) / durationMs) : undefined,
    petCasts: sumOfFigure(entries, 'petCasts') || undefined,
    autoAttacks: sumOfFigure(entries, 'autoAttacks') || undefined,
    ...(by === 'source' && gapFigures(casts.filter(keepsCasterBusy), true)),
    ...(by === 'ability' && { ...gapFigures(casts, false), ...castTimes(casts) }),
  };
}
