import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { AfterlogError } from '../../common/errors.js';
import { type EventInput, isData } from '../../events/event.js';

const MAX_SERIES = 100_000;

type Reading = { value: number; timestamp: number };

/** The order of attributes means nothing, and an SDK may change it from one export to the next. */
const inKeyOrder = (_key: string, value: unknown) =>
  isData(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function seriesOf({ data }: EventInput): string {
  const identity = [data?.name, data?.attributes, data?.resource, data?.scope, data?.startedAt];
  return createHash('sha256').update(JSON.stringify(identity, inKeyOrder)).digest('base64');
}

/**
 * SDKs report a counter as its running total by default, and adding up running totals means nothing. This gives every
 * point of a sum a `delta`, which does add up.
 */
export class CounterDeltas {
  readonly #latest: LRUCache<string, Reading>;
  /** Earlier points of a series that began before this may be stored already, so its next one is only a baseline. */
  #completeSince: number;

  constructor(since: number, now: () => number) {
    this.#completeSince = since;
    this.#latest = new LRUCache({
      max: MAX_SERIES,
      dispose: (_reading, _series, reason) => {
        if (reason === 'evict') this.#completeSince = now();
      },
    });
  }

  /** Returns the means to take the points back, for when they could not be stored and will come again. */
  annotate(events: (EventInput | AfterlogError)[]): () => void {
    const earlier = new Map<string, Reading | undefined>();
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
      const reading = { value: data.value, timestamp: Number(event.timestamp) };
      // A late retry, which a newer point has already covered.
      if (before && reading.timestamp < before.timestamp) continue;
      if (before)
        data.delta = data.monotonic && reading.value < before.value ? reading.value : reading.value - before.value;
      else if (Number(data.startedAt) >= this.#completeSince) data.delta = reading.value;
      if (!earlier.has(series)) earlier.set(series, before);
      this.#latest.set(series, reading);
    }
    return () => {
      for (const [series, reading] of earlier) this.#latest.set(series, reading);
    };
  }
}
