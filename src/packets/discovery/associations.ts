// Which kinds of message come close to some events more often than chance would have it.
import { sumOf } from '../../common/collections.js';

/** Each finding may be chance this often, after allowing for all that were tried. */
export const SIGNIFICANCE = 0.01;

/** The chance of at least `hits` in `tries`, each with probability `chance`. */
export function binomialTail(hits: number, tries: number, chance: number): number {
  if (hits <= tries * chance || chance >= 1) return 1;
  let logTerm = hits * Math.log(chance) + (tries - hits) * Math.log1p(-chance);
  for (let index = 1; index <= hits; index++) logTerm += Math.log((tries - hits + index) / index);
  let tail = 0;
  for (let count = hits; count <= tries; count++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log(((tries - count) / (count + 1)) * (chance / (1 - chance)));
  }
  return Math.min(1, tail);
}

/** The index of the first of the ascending `times` that is at least `time`. */
export function firstFrom(times: ArrayLike<number>, time: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((times[middle] ?? 0) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** From `time` to the nearest of `times`. */
function delayTo(times: ArrayLike<number>, time: number): number {
  const index = firstFrom(times, time);
  const [before, after] = [(times[index - 1] ?? -Infinity) - time, (times[index] ?? Infinity) - time];
  return after <= -before ? after : before;
}

const median = (values: ArrayLike<number>) => Float64Array.from(values).sort()[values.length >> 1] ?? 0;

export type Span = { from: number; to: number };

/** The share of the span that is within `withinMs` of one of the times. */
function coverage(times: Float64Array, withinMs: number, { from, to }: Span): number {
  let [covered, reached] = [0, from];
  for (const time of times) {
    const end = Math.min(to, time + withinMs);
    covered += Math.max(0, end - Math.max(reached, time - withinMs));
    reached = Math.max(reached, end);
  }
  return covered / (to - from);
}

/** Events in one window are not separate evidence, so only the first counts. */
function spacedOut(events: number[], gapMs: number): number[] {
  const kept: number[] = [];
  for (const time of events) if (time - (kept.at(-1) ?? -Infinity) > gapMs) kept.push(time);
  return kept;
}

/** A heartbeat keeps step with any events that come at a multiple of its period. */
function isHeartbeat(times: Float64Array): boolean {
  const gaps = times.subarray(1).map((time, index) => time - (times[index] ?? 0));
  const period = median(gaps);
  return gaps.filter((gap) => Math.abs(gap - period) <= period / 10).length >= 0.9 * gaps.length;
}

/** `events` are ascending times within the span. Each kind is tried with each window, and the most telling is kept. */
export function associate<Kind>(kinds: Map<Kind, number[]>, events: number[], windowsMs: number[], span: Span) {
  const tries = kinds.size * windowsMs.length;
  const found = [...kinds].flatMap(([kind, unsorted]) => {
    const times = Float64Array.from(unsorted).sort();
    const [best] = windowsMs
      .map((withinMs) => {
        const delays = spacedOut(events, withinMs).map((time) => delayTo(times, time));
        const near = delays.filter((delay) => Math.abs(delay) <= withinMs);
        const chance = coverage(times, withinMs, span);
        return { withinMs, near, tried: delays.length, chance, p: binomialTail(near.length, delays.length, chance) };
      })
      .sort((a, b) => a.p - b.p);
    if (!best || best.p * tries > SIGNIFICANCE) return [];
    const { withinMs, near, tried, chance, p } = best;
    const nearEvents = sumOf(times, (time) => Number(Math.abs(delayTo(events, time)) <= withinMs));
    if (nearEvents <= times.length / 2 && isHeartbeat(times)) return [];
    const row = {
      matched: near.length,
      events: tried,
      byChance: Number((tried * chance).toFixed(1)),
      withinMs,
      medianDelayMs: median(near),
      messages: times.length,
    };
    return { kind, row, p, share: (near.length / tried) * (nearEvents / times.length) };
  });
  return found.sort((a, b) => b.share - a.share || a.p - b.p).map(({ kind, row }) => ({ kind, row }));
}
