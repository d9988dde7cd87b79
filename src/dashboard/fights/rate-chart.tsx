import { evenBucketMs, ratesPerSecond } from '../../common/rate-series.js';
import type { PageProps } from '../route.js';
import { Chart } from '../ui/chart.js';
import { Card, ErrorMessage } from '../ui/components.js';
import { type Fight, type Metric, useSeries } from './fight-data.js';
import { showDragged, sliceIn, useSliceForm } from './slice.js';

const MAX_BUCKETS = 120;
/** Players act about every 2.5 s, so shorter buckets would show that rhythm instead of the trend. */
const SHORTEST_BUCKET_MS = 3000;

/** A line of the chart: the amount per second by time, in the middle of each bucket and at both ends. */
export function useRate(fight: Fight, metric: Metric, label: string, color: string) {
  const { data, error } = useSeries(fight, { metric, by: 'encounter' }, (durationMs) =>
    evenBucketMs(durationMs, MAX_BUCKETS, SHORTEST_BUCKET_MS),
  );
  const { series = [], absorbedSeries = [], durationMs = 0, bucketMs = 1 } = data ?? {};
  // A running fight grows after its buckets are chosen, which adds one that has barely begun.
  const totals = series
    .slice(0, Math.max(1, Math.round(durationMs / bucketMs)))
    .map((total, index) => total + (absorbedSeries[index] ?? 0));
  const spanMs = Math.min(durationMs, totals.length * bucketMs);
  const rates = ratesPerSecond(totals, spanMs);
  const middleOf = (index: number) => ((index + 0.5) * spanMs) / rates.length;
  const points = new Map<number, number | undefined>(rates.map((rate, index) => [middleOf(index), rate]));
  return { label, color, error, points: points.set(0, rates[0]).set(spanMs, rates.at(-1)) };
}

interface Props extends PageProps {
  title: string;
  fights: Fight[];
  rates: ReturnType<typeof useRate>[];
  deathTimesMs?: number[];
}

export function RateChart({ title, fights, rates, deathTimesMs = [], params }: Props) {
  const { controls, problem } = useSliceForm(
    params,
    fights,
    deathTimesMs.length > 0 ? 'Red marks are deaths.' : undefined,
  );
  const times = [...fights.map(({ durationMs }) => durationMs), ...rates.flatMap(({ points }) => [...points.keys()])];
  const xs = [...new Set(times)].sort((a, b) => a - b);
  return (
    <Card title={title} actions={controls}>
      <ErrorMessage error={problem ? { message: problem } : rates.find(({ error }) => error)?.error} />
      <Chart
        label={title}
        height={190}
        xs={xs}
        lines={rates.map(({ label, color, points }) => ({ label, color, values: valuesAt(xs, points) }))}
        marks={deathTimesMs.map((x) => ({ x }))}
        slice={sliceIn(params, fights)}
        onSlice={(fromMs, toMs) => showDragged(fromMs, toMs, fights)}
      />
    </Card>
  );
}

/** Two pulls have their points at different times, so each is read between its own. It has no value past its end. */
function valuesAt(xs: number[], points: Map<number, number | undefined>): (number | null)[] {
  const known = [...points].sort(([a], [b]) => a - b);
  return xs.map((x) => {
    const [x0 = x, y0] = known.findLast(([at]) => at <= x) ?? [];
    const [x1 = x, y1] = known.find(([at]) => at >= x) ?? [];
    if (y0 === undefined || y1 === undefined) return null;
    return Math.round(x0 === x1 ? y0 : y0 + ((y1 - y0) * (x - x0)) / (x1 - x0));
  });
}
