import { getOrCreate } from '../common/collections.js';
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

/** What some events may hold, by which a filter can rule them all out at a glance. An answer errs only towards yes. */
export interface Digest {
  hasSource(source: string): boolean;
  hasSubject(subject: string): boolean;
  /** Whether a string in their subjects or data has this text in it, which must be in lower case. */
  hasText(needle: string): boolean;
  valuesAt?(name: string, path: DataPath): DistinctValues;
}

/** Worked out once and on demand, for the thousand filters that may be parked. */
export class EventDigest implements Digest {
  readonly #events: readonly RecordedEvent[];
  readonly #values = new Map<string, DistinctValues>();
  #sources: Set<unknown> | undefined;
  #subjects: Set<unknown> | undefined;
  #text: string | undefined;

  constructor(events: readonly RecordedEvent[]) {
    this.#events = events;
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
      this.#text = [...texts].map((text) => text.toLowerCase()).join('\n');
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
