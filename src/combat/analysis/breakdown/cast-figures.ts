import { groupBy, sumOf } from '../../../common/collections.js';
import { rounded } from '../../fields.js';
import type { Fight } from '../fight.js';
import { coveredMs, type Interval, untargetablePeriods } from '../intervals.js';
import type { Grouping } from './dimensions.js';
import type { Entry } from './entries.js';

const LISTED_TIMES = 40;
const LISTED_GAPS = 3;
/** FFXIV logs its auto-attacks (Attack and Shot) as actions. They are left out of gaps, which they would fill. */
const FFXIV_AUTO_ATTACKS = new Set<unknown>(['7', '8']);

type CastGap = Interval & { fight: Fight };

const lengthMs = (gap: Interval) => gap.toMs - gap.fromMs;

function keepsCasterBusy({ fight, data, actualSource, fromMs }: Entry): boolean {
  const isAutoAttack = fight.summary.game === 'ffxiv' && FFXIV_AUTO_ATTACKS.has(data.actionId);
  return fromMs >= 0 && !actualSource && !isAutoAttack;
}

/** The times between one caster's consecutive casts. */
function gapsBetween(casts: Entry[]): CastGap[] {
  const byCaster = groupBy(casts, (cast) => cast.source);
  return [...byCaster.values()].flatMap((own) =>
    own
      .sort((a, b) => a.fromMs - b.fromMs)
      .slice(1)
      .map((cast, index) => ({ fight: cast.fight, fromMs: own[index]?.fromMs ?? 0, toMs: cast.fromMs })),
  );
}

function describeGap(gap: CastGap) {
  const untargetableMs = coveredMs(untargetablePeriods(gap.fight), gap) || undefined;
  return { fromMs: gap.fromMs, durationMs: lengthMs(gap), untargetableMs };
}

function gapFigures(casts: Entry[], listLongest: boolean) {
  const gaps = gapsBetween(casts).sort((a, b) => lengthMs(b) - lengthMs(a));
  const [longest, shortest] = [gaps[0], gaps.at(-1)];
  if (!longest || !shortest) return {};
  return {
    gapMs: { min: lengthMs(shortest), mean: Math.round(sumOf(gaps, lengthMs) / gaps.length), max: lengthMs(longest) },
    longestGaps: listLongest ? gaps.slice(0, LISTED_GAPS).map(describeGap) : undefined,
  };
}

function castTimes(casts: Entry[]) {
  if (casts.some((cast) => cast.fight !== casts[0]?.fight)) return {};
  const times = [...new Set(casts.map((cast) => cast.fromMs))].sort((a, b) => a - b);
  return { timesMs: times.slice(0, LISTED_TIMES), timesOmitted: Math.max(0, times.length - LISTED_TIMES) || undefined };
}

export function castFigures(casts: Entry[], durationMs: number, by?: Grouping) {
  return {
    total: casts.length,
    perMinute: durationMs > 0 ? rounded((casts.length * 60_000) / durationMs) : undefined,
    ...(by === 'source' && gapFigures(casts.filter(keepsCasterBusy), true)),
    ...(by === 'ability' && { ...gapFigures(casts, false), ...castTimes(casts) }),
  };
}
