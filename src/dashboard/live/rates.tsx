import { useMemo } from 'preact/hooks';
import { sumOf } from '../../common/collections.js';
import { KINDS } from '../../events/event.js';
import type { Filter } from '../../query/filter.js';
import type { ToolResult } from '../../tools/catalog.js';
import { callTool, MAX_RESULT } from '../api.js';
import { useQuery } from '../queries.js';
import { Chart, colorAt, type Line } from '../ui/chart.js';

const BUCKET_MS = 2000;
const BUCKETS = 90;
/** Each poll recounts only this much of the past, which keeps polling a busy log cheap. */
const RECOUNTED_MS = 10_000;

type Group = ToolResult<'events_stats'>['groups'][number];

function rateLoader(filter: Filter) {
  let groups: Group[] = [];
  let countedAt = 0;
  return async (signal: AbortSignal) => {
    const now = Math.floor(Date.now() / BUCKET_MS) * BUCKET_MS;
    const start = now - (BUCKETS - 1) * BUCKET_MS;
    const since = Math.max(start, countedAt - RECOUNTED_MS);
    const buckets = { since, before: now + BUCKET_MS - 1, bucketMs: BUCKET_MS, groupBy: ['kind'] };
    const recent = await callTool('events_stats', { ...filter, ...MAX_RESULT, ...buckets }, signal);
    const earlier = groups.filter(({ key }) => Number(key.bucket) >= start && Number(key.bucket) < since);
    groups = [...earlier, ...recent.groups];
    countedAt = now;
    return { groups, timesMs: Array.from({ length: BUCKETS }, (_, index) => start + index * BUCKET_MS) };
  };
}

/** The tallest first, since each is painted over the one before. */
function stacked(groups: Group[], timesMs: number[]): Line[] {
  let tops = timesMs.map(() => 0);
  return KINDS.flatMap((kind, index) => {
    const ofKind = groups.filter(({ key }) => key.kind === kind);
    if (ofKind.length === 0) return [];
    const values = timesMs.map(
      (ms) => sumOf(ofKind, ({ key, count }) => (key.bucket === ms ? count : 0)) / (BUCKET_MS / 1000),
    );
    tops = tops.map((top, at) => top + (values[at] ?? 0));
    return { label: kind, color: colorAt(index), values, tops };
  }).reverse();
}

export function Rates({ filter }: { filter: Filter }) {
  const key = JSON.stringify(filter);
  const load = useMemo(() => rateLoader(filter), [key]);
  const { data } = useQuery(key, load, { everyMs: BUCKET_MS });
  if (!data?.groups.length) return <p class="note">{data ? 'Nothing in the last three minutes.' : '…'}</p>;
  return (
    <Chart
      label="Events per second, by kind"
      height={110}
      shape="bars"
      xs={data.timesMs}
      xAxis="clock"
      lines={stacked(data.groups, data.timesMs)}
    />
  );
}
