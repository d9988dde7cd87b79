// Turns a breakdown's series of totals into rates, for the charts of the dashboard and the report.

/**
 * A bucket length that divides a fight evenly. With a round length, the last bucket would cover only the fight's
 * remainder: its rate would be too low over the whole bucket, and mere noise over the remainder.
 */
export function evenBucketMs(durationMs: number, maxBuckets: number, shortestMs: number): number {
  const buckets = Math.max(1, Math.min(maxBuckets, Math.floor(durationMs / shortestMs)));
  return Math.max(shortestMs, Math.ceil(durationMs / buckets));
}

/** The amount per second in each bucket of a series that was asked for with `evenBucketMs`. */
export const ratesPerSecond = (series: number[], durationMs: number) =>
  durationMs > 0 ? series.map((total) => (1000 * total * series.length) / durationMs) : [];
