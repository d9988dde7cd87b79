import { z } from 'zod';
import type { Data } from '../events/event.js';

/** Forgets the entry written longest ago. Reading changes nothing, so a copy made from its entries behaves alike. */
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

/** Restores a map that `savedState` wrote, or starts an empty one. */
export function boundedMapSchema(maxSize: number) {
  const entries = z.array(z.tuple([z.string(), z.string()])).default([]);
  return entries.transform((saved): Map<string, string> => new BoundedMap(maxSize, saved));
}

/** A copy that JSON can hold, and that later lines do not change. */
export function savedState(state: Data): Data {
  const entries = Object.entries(state);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, value instanceof Map ? [...value] : structuredClone(value)]),
  );
}
