import { z } from 'zod';
import { maybe } from '../../common/schemas.js';
import { type LazyEvent, type RecordOrigin, read, type SignalReader } from './signal.js';
import { attributes, double, enumOf, int32, int64, listOf, nanoseconds, orElse, text, toUnixMs } from './values.js';

const count = orElse(int64, 0);
const amount = orElse(double, 0);
const buckets = orElse(z.object({ offset: int32, bucketCounts: listOf(int64) }), {});

const point = z.object({ startTimeUnixNano: nanoseconds, timeUnixNano: nanoseconds, attributes });
const distribution = point.extend({ count, sum: maybe(double), min: maybe(double), max: maybe(double) });

/** Protobuf's name for a choice of fields, which JSON does not have. Ignoring it would lose what it wraps. */
const wrapper = (fields: string) => z.never(`expected ${fields} in its place`).optional();

const numberPoint = point
  .extend({ asDouble: maybe(double), asInt: maybe(int64), value: wrapper('asDouble or asInt') })
  .transform(({ asDouble, asInt, ...rest }) => ({ value: asDouble ?? asInt, ...rest }));

const POINTS = {
  gauge: numberPoint,
  sum: numberPoint,
  histogram: distribution.extend({ bucketCounts: listOf(int64), explicitBounds: listOf(double) }),
  exponentialHistogram: distribution.extend({
    scale: int32,
    zeroCount: count,
    zeroThreshold: amount,
    positive: buckets,
    negative: buckets,
  }),
  summary: point.extend({ count, sum: amount, quantileValues: listOf(z.object({ quantile: amount, value: amount })) }),
};

const series = z
  .object({
    dataPoints: listOf(z.unknown()),
    aggregationTemporality: enumOf([undefined, 'delta', 'cumulative']),
    isMonotonic: orElse(z.boolean(), false),
  })
  .nullish();

const metric = z.object({
  name: orElse(z.string(), '').pipe(z.string().min(1, 'a metric needs one')),
  description: text,
  unit: text,
  gauge: series,
  sum: series,
  histogram: series,
  exponentialHistogram: series,
  summary: series,
  data: wrapper('gauge, sum, histogram, exponentialHistogram or summary'),
});

function recordsOf(item: unknown, origin: RecordOrigin): LazyEvent[] {
  const { name, description, unit, data: _, ...choices } = read(metric, item, 'metric');
  const chosen = new Map(Object.entries(choices));
  return Object.entries(POINTS).flatMap(([metricType, schema]) => {
    const { dataPoints = [], aggregationTemporality: temporality, isMonotonic } = chosen.get(metricType) ?? {};
    const about = { unit, description, metricType, temporality, monotonic: isMonotonic || undefined };
    return dataPoints.map((dataPoint) => () => {
      const { timeUnixNano, startTimeUnixNano, ...values } = read(schema, dataPoint, 'data point');
      const data = { name, ...values, startedAt: toUnixMs(startTimeUnixNano), ...about, ...origin };
      return { type: 'metric', timestamp: toUnixMs(timeUnixNano), subject: name, data };
    });
  });
}

export const metrics: SignalReader = {
  keys: { resources: 'resourceMetrics', scopes: 'scopeMetrics', items: 'metrics' },
  rejectedKey: 'rejectedDataPoints',
  recordsOf,
};
