import { useMemo } from 'preact/hooks';
import { sumOf } from '../../common/collections.js';
import { KINDS } from '../../events/event.js';
import { callOwner, callTool, MAX_RESULT } from '../api.js';
import { useQuery } from '../queries.js';
import { Chart, colorAt, type Line } from '../ui/chart.js';
import type { TypedFilter } from './filter.js';

const BUCKET_MS = 2000;
const BUCKETS = 90;

/** So many events of a kind came between two times. */
interface Arrival {
  kind: unknown;
  count: number;
  from: number;
  to: number;
}

/** The time of an event's arrival is not stored, so for the time before the page was opened its own time stands in. */
async function earlierArrivals(filter: TypedFilter, now: number, signal: AbortSignal): Promise<Arrival[]> {
  if (filter.since || filter.before) return [];
  const range = { since: now - BUCKETS * BUCKET_MS, before: now, bucketMs: BUCKET_MS, groupBy: ['kind'] };
  const { groups } = await callTool('events_stats', { ...filter, ...MAX_RESULT, ...range }, signal);
  return groups.map(({ key, count }) => ({
    kind: key.kind,
    count,
    from: Number(key.bucket),
    to: Number(key.bucket) + BUCKET_MS,
  }));
}

/** Counts by id what has come since the last poll, since a log's own times may be hours off, or years. */
function arrivalLoader(filter: TypedFilter) {
  let arrivals: Arrival[] = [];
  let last: { id: number; at: number } | undefined;
  return async (signal: AbortSignal) => {
    const { lastId, groups } = await callOwner('arrivals', { filter, afterId: last?.id }, signal);
    const [from, to] = [last?.at, Date.now()];
    const added =
      from === undefined
        ? await earlierArrivals(filter, to, signal)
        : groups.map(({ key, count }) => ({ kind: key.kind, count, from, to }));
    last = { id: lastId, at: to };
    // The bucket that is still filling would look like a drop.
    const start = (Math.floor(to / BUCKET_MS) - BUCKETS) * BUCKET_MS;
    arrivals = [...arrivals, ...added].filter((arrival) => arrival.to > start);
    return { arrivals, starts: Array.from({ length: BUCKETS }, (_, index) => start + index * BUCKET_MS) };
  };
}

function countWithin(start: number, { count, from, to }: Arrival): number {
  return (count * Math.max(0, Math.min(to, start + BUCKET_MS) - Math.max(from, start))) / Math.max(1, to - from);
}

/** The tallest first, since each is painted over the one before. */
function stacked(arrivals: Arrival[], starts: number[]): Line[] {
  let tops = starts.map(() => 0);
  return KINDS.flatMap((kind, index) => {
    const ofKind = arrivals.filter((arrival) => arrival.kind === kind);
    if (ofKind.length === 0) return [];
    const values = starts.map((start) => sumOf(ofKind, (arrival) => countWithin(start, arrival)) / (BUCKET_MS / 1000));
    tops = tops.map((top, at) => top + (values[at] ?? 0));
    return { label: kind, color: colorAt(index), values, tops };
  }).reverse();
}

export function Rates({ filter }: { filter: TypedFilter }) {
  const key = JSON.stringify(filter);
  const load = useMemo(() => arrivalLoader(filter), [key]);
  const { data, error } = useQuery(key, load, { everyMs: BUCKET_MS / 2 });
  // The list below reports a filter's errors.
  const note = data ? 'Nothing in the last three minutes.' : error ? 'Not known.' : 'Loading…';
  return (
    <div class="rates">
      {data?.arrivals.length ? (
        <Chart
          label="Events per second, by kind"
          height={110}
          shape="bars"
          xs={data.starts}
          xAxis="clock"
          lines={stacked(data.arrivals, data.starts)}
        />
      ) : (
        <p class="note">{note}</p>
      )}
    </div>
  );
}
