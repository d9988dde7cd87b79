import { useMemo } from 'preact/hooks';
import { sumOf } from '../../common/collections.js';
import { KINDS, type Kind } from '../../events/event.js';
import type { Filter } from '../../query/filter.js';
import { callTool, ROOMY } from '../api.js';
import { timeOfDay } from '../format.js';
import { useQuery } from '../queries.js';
import { Chart, colorAt, type Line } from '../ui/chart.js';

const BUCKET_MS = 2000;
const BUCKETS = 90;
/** Older buckets are not asked for again, which keeps a busy log cheap to watch. */
const RECOUNTED_MS = 10_000;

interface Group {
  key: { bucket: number; kind: Kind };
  count: number;
}

function counter(filter: Filter) {
  let groups: Group[] = [];
  let countedAt = 0;
  return async (signal: AbortSignal) => {
    const now = Math.floor(Date.now() / BUCKET_MS) * BUCKET_MS;
    const start = now - (BUCKETS - 1) * BUCKET_MS;
    const since = Math.max(start, countedAt - RECOUNTED_MS);
    const args = { ...filter, ...ROOMY, since, before: now + BUCKET_MS - 1, bucketMs: BUCKET_MS, groupBy: ['kind'] };
    const recent = await callTool<{ groups: Group[] }>('events_stats', args, signal);
    groups = [...groups.filter(({ key }) => key.bucket >= start && key.bucket < since), ...recent.groups];
    countedAt = now;
    return { groups, timesMs: Array.from({ length: BUCKETS }, (_, index) => start + index * BUCKET_MS) };
  };
}

/** The tallest first, since each is painted over the one before. */
function stacked(groups: Group[], timesMs: number[]): Line[] {
  let tops = timesMs.map(() => 0);
  return KINDS.flatMap((kind, index) => {
    const own = groups.filter(({ key }) => key.kind === kind);
    if (own.length === 0) return [];
    const values = timesMs.map(
      (ms) => sumOf(own, ({ key, count }) => (key.bucket === ms ? count : 0)) / (BUCKET_MS / 1000),
    );
    tops = tops.map((top, at) => top + (values[at] ?? 0));
    return { label: kind, color: colorAt(index), values, tops };
  }).reverse();
}

export function Rates({ filter }: { filter: Filter }) {
  const key = JSON.stringify(filter);
  const { data } = useQuery(
    key,
    useMemo(() => counter(filter), [key]),
    BUCKET_MS,
  );
  if (!data?.groups.length) return <p class="note">{data ? 'Nothing in the last three minutes.' : '…'}</p>;
  return (
    <Chart
      label="Events a second, by kind"
      height={110}
      shape="bars"
      timesMs={data.timesMs}
      formatTime={timeOfDay}
      lines={stacked(data.groups, data.timesMs)}
    />
  );
}
