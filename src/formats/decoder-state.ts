import { z } from 'zod';
import type { Data } from '../events/event.js';

/** Evicts the least recently written key. Reads do not affect the order, so a restored copy behaves the same. */
class BoundedMap extends Map<string, string> {
  readonly #maxSize: number;

  constructor(maxSize: number, entries: Iterable<[string, string]>) {
    super();
    this.#maxSize = maxSize;
    for (const [key, value] of entries) this.set(key, value);
  }

  override set(key: string, value: string): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.#maxSize) {
      const [oldest = key] = this.keys();
      this.delete(oldest);
    }
    return this;
  }
}

/** The schema of a size-limited map. It restores what `savedState` wrote, and defaults to an empty map. */
export function boundedMapSchema(maxSize: number) {
  const entries = z.array(z.tuple([z.string(), z.string()])).default([]);
  return entries.transform((saved): Map<string, string> => new BoundedMap(maxSize, saved));
}

/** Returns a JSON-serialisable snapshot of a decoder's state. */
export function savedState(state: Data): Data {
  const entries = Object.entries(state);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, value instanceof Map ? [...value] : structuredClone(value)]),
  );
}
