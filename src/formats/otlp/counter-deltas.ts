import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { AfterlogError } from '../../common/errors.js';
import { type EventInput, isData } from '../../events/event.js';

const MAX_SERIES = 100_000;

type Sample = { value: number; timestamp: number };

/** Sorts object keys, because an SDK may reorder attributes from one export to the next. */
const inKeyOrder = (_key: string, value: unknown) =>
  isData(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function seriesOf({ data }: EventInput): string {
  const identity = [data?.name, data?.attributes, data?.resource, data?.scope, data?.startedAt];
  return createHash('sha256').update(JSON.stringify(identity, inKeyOrder)).digest('base64');
}

/**
 * Gives every point of a sum a `delta` that can be added up. By default SDKs report a counter as its running total, and
 * the sum of running totals is meaningless.
 */
export class CounterDeltas {
  readonly #latest: LRUCache<string, Sample>;
  /** A series that started before this time may have stored points already, so its first point here gets no delta. */
  #completeSince: number;

  constructor(since: number, now: () => number) {
    this.#completeSince = since;
    this.#latest = new LRUCache({
      max: MAX_SERIES,
      dispose: (_sample, _series, reason) => {
        if (reason === 'evict') this.#completeSince = now();
      },
    });
  }

  /** Sets `delta` on the events. Returns an undo function to call if storing fails and the exporter will retry. */
  annotate(events: (EventInput | AfterlogError)[]): () => void {
    const earlier = new Map<string, Sample | undefined>();
    for (const event of events) {
      if (event instanceof AfterlogError || event.data?.metricType !== 'sum') continue;
      const { data } = event;
      if (typeof data.value !== 'number') continue;
      if (data.temporality !== 'cumulative') {
        data.delta = data.value;
        continue;
      }
      const series = seriesOf(event);
      const before = this.#latest.get(series);
      const sample = { value: data.value, timestamp: Number(event.timestamp) };
      // Skip a late retry: the delta of a newer point already includes it.
      if (before && sample.timestamp < before.timestamp) continue;
      if (before)
        data.delta = data.monotonic && sample.value < before.value ? sample.value : sample.value - before.value;
      else if (Number(data.startedAt) >= this.#completeSince) data.delta = sample.value;
      if (!earlier.has(series)) earlier.set(series, before);
      this.#latest.set(series, sample);
    }
    return () => {
      for (const [series, sample] of earlier) this.#latest.set(series, sample);
    };
  }
}
