// Where everyone is at an instant of a replay.
import type { TrackPoint } from '../../../combat/analysis/positions.js';
import type { ReplayActor } from '../../../combat/analysis/replay.js';

/** Between positions this close in time, an actor is drawn walking. FFXIV reports each player's every 3 s. */
const WALK_MS = 3500;
/** An enemy other than the boss that has not been seen for this long is taken off the map. */
const FORGET_MS = 10_000;
const TRAIL_MS = 5000;

/** The index of the last point at or before an instant, or -1. */
function indexAt(points: { atMs: number }[], atMs: number): number {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((points[middle]?.atMs ?? Infinity) <= atMs) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** `ageMs` is 0 between two near positions, and otherwise how old the last one is. */
function placeAt(track: TrackPoint[], atMs: number) {
  const index = indexAt(track, atMs);
  const [last, next] = [track[index], track[index + 1]];
  if (!last || !next || next.atMs - last.atMs > WALK_MS)
    return last && { x: last.x, y: last.y, ageMs: atMs - last.atMs };
  const share = (atMs - last.atMs) / (next.atMs - last.atMs);
  return { x: last.x + share * (next.x - last.x), y: last.y + share * (next.y - last.y), ageMs: 0 };
}

export function figureAt(actor: ReplayActor, atMs: number) {
  const { hpPercent, hpEstimated, dead, removed, casting } = actor.states[indexAt(actor.states, atMs)] ?? {};
  const place = placeAt(actor.track, atMs);
  const isGone = actor.enemy && !actor.isBoss && (dead || removed || !place || place.ageMs > FORGET_MS);
  return {
    actor,
    place: isGone ? undefined : place,
    isStale: !dead && place !== undefined && place.ageMs > WALK_MS,
    hpPercent,
    hpEstimated,
    dead,
    cast: casting && atMs <= casting.untilMs ? casting.name : undefined,
  };
}

export type Figure = ReturnType<typeof figureAt>;

export const trailAt = ({ track }: ReplayActor, atMs: number) =>
  track.slice(indexAt(track, atMs - TRAIL_MS) + 1, indexAt(track, atMs) + 1);
