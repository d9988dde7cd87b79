import { getOrCreate, groupBy } from '../common/collections.js';
import { foldCase } from '../common/text.js';
import type { RecordedEvent } from '../events/event.js';
import type { DataPath } from './paths.js';

/** The values that some events have at one path. */
export interface DistinctValues {
  numbers: Set<number>;
  /** The lowest and the highest of the numbers, if there are any. */
  extremes: number[];
  others: Set<unknown>;
}

function collectText(value: unknown, texts: Set<string>): void {
  if (typeof value === 'string') texts.add(value);
  else if (typeof value === 'object' && value !== null)
    for (const item of Object.values(value)) collectText(item, texts);
}

/** A summary of many events, so that a filter can skip them all at once. A yes may be wrong, but a no never is. */
export interface Digest {
  hasSource(source: string): boolean;
  hasSubject(subject: string): boolean;
  /** Whether a subject or a string in the data contains `needle`, which must have been through `foldCase`. */
  hasText(needle: string): boolean;
  valuesAt?(name: string, path: DataPath): DistinctValues;
}

/** Computes each answer on first use and caches it, because a thousand parked waits may ask about the same commit. */
export class EventDigest implements Digest {
  readonly #events: readonly RecordedEvent[];
  readonly #values = new Map<string, DistinctValues>();
  #sources: Set<unknown> | undefined;
  #subjects: Set<unknown> | undefined;
  #text: string | undefined;
  #streams: RecordedEvent[] | undefined;

  constructor(events: readonly RecordedEvent[]) {
    this.#events = events;
  }

  /** One event of each kind and type. */
  get streams(): RecordedEvent[] {
    this.#streams ??= [...groupBy(this.#events, ({ kind }) => kind).values()].flatMap((ofKind) => [
      ...new Map(ofKind.map((event) => [event.type, event])).values(),
    ]);
    return this.#streams;
  }

  hasSource(source: string): boolean {
    this.#sources ??= new Set(this.#events.map((event) => event.source));
    return this.#sources.has(source);
  }

  hasSubject(subject: string): boolean {
    this.#subjects ??= new Set(this.#events.map((event) => event.subject));
    return this.#subjects.has(subject);
  }

  hasText(needle: string): boolean {
    if (this.#text === undefined) {
      const texts = new Set<string>();
      for (const { subject, data } of this.#events) collectText([subject, data], texts);
      this.#text = [...texts].map(foldCase).join('\n');
    }
    return this.#text.includes(needle);
  }

  valuesAt(name: string, path: DataPath): DistinctValues {
    return getOrCreate(this.#values, name, () => {
      const [numbers, others] = [new Set<number>(), new Set<unknown>()];
      let [min, max] = [Infinity, -Infinity];
      for (const event of this.#events) {
        const value = path.read(event);
        if (typeof value === 'number') {
          numbers.add(value);
          min = Math.min(min, value);
          max = Math.max(max, value);
        } else if (value !== undefined) others.add(value);
      }
      return { numbers, extremes: numbers.size > 0 ? [min, max] : [], others };
    });
  }
}
