import { type Fight, useBreakdown } from './results.js';

const POINTS = 120;
/** Players act about every 2.5 s, so shorter buckets show only that beat. */
const MIN_BUCKET_MS = 3000;

export const bucketMsFor = (durationMs: number) =>
  Math.max(MIN_BUCKET_MS, Math.ceil(durationMs / POINTS / 1000) * 1000);

/** The middle of each bucket, between the fight's two ends. */
export function timesOf(durationMs: number, bucketMs: number): number[] {
  const middles = Array.from({ length: Math.ceil(durationMs / bucketMs) }, (_, index) => (index + 0.5) * bucketMs);
  return [0, ...middles.map((ms) => Math.min(ms, durationMs)), durationMs];
}

/** Amounts a second, one for each of `timesOf`. */
export function useRate(fight: Fight, metric: string, bucketMs: number): (number | null)[] {
  const series = useBreakdown(fight, { metric, bucketMs, by: 'encounter' }).data?.series ?? [];
  return [null, ...series.map((total) => (total * 1000) / bucketMs), null];
}
