import { actorOf, dataOf } from '../fields.js';
import type { Fight, Slice } from './fight.js';

export type Interval = Required<Slice>;

/** The time within `bounds` that at least one interval covers. */
export function coveredMs(intervals: Interval[], bounds: Interval = { fromMs: -Infinity, toMs: Infinity }): number {
  let covered = 0;
  let reachedMs = bounds.fromMs;
  for (const interval of intervals.toSorted((a, b) => a.fromMs - b.fromMs)) {
    const toMs = Math.min(interval.toMs, bounds.toMs);
    covered += Math.max(0, toMs - Math.max(interval.fromMs, reachedMs));
    reachedMs = Math.max(reachedMs, toMs);
  }
  return covered;
}

/** When the boss could not be attacked. Needs the `targetable` events. */
export function untargetablePeriods(fight: Fight): Interval[] {
  const { bossId, durationMs } = fight.summary;
  const periods: Interval[] = [];
  let open: Interval | undefined;
  for (const event of fight.events) {
    if (event.type !== 'targetable' || actorOf(dataOf(event)) !== bossId) continue;
    const atMs = Math.min(fight.elapsedMs(event), durationMs);
    if (dataOf(event).targetable === false && !open) {
      open = { fromMs: atMs, toMs: durationMs };
      periods.push(open);
    } else if (dataOf(event).targetable === true && open) {
      open.toMs = atMs;
      open = undefined;
    }
  }
  return periods.filter((period) => period.toMs > period.fromMs);
}
