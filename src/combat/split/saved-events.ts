import { z } from 'zod';
import { type Data, isData, KINDS, type RecordedEvent } from '../../events/event.js';

/** Saves one value of a splitter's state. `undefined` deletes it. */
export type SaveValue = (key: string, value: unknown) => void;
export type SavedSplitterState = ReadonlyMap<string, unknown>;

const eventSchema = z.object({
  id: z.number(),
  timestamp: z.number(),
  source: z.string(),
  kind: z.enum(KINDS),
  type: z.string(),
  subject: z.string().nullish(),
  data: z.custom<Data>(isData).nullish(),
  imported: z.literal(true).optional(),
});

/**
 * A bounded map of events that evicts the oldest. Each is saved under its own key, and only when it has changed. They
 * are kept in id order, so that a map restored after a restart evicts the same ones.
 */
export class SavedEvents {
  readonly #prefix: string;
  readonly #capacity: number;
  readonly #events = new Map<string, RecordedEvent>();
  /** Keys changed since the last save, each with whether it exists in the saved state. */
  readonly #changed = new Map<string, boolean>();

  constructor(name: string, capacity: number, saved: SavedSplitterState) {
    this.#prefix = `${name}:`;
    this.#capacity = capacity;
    const restored = [...saved]
      .filter(([key]) => key.startsWith(this.#prefix))
      .map(([key, value]) => ({ key: key.slice(this.#prefix.length), event: eventSchema.parse(value) }))
      .sort((a, b) => a.event.id - b.event.id);
    for (const { key, event } of restored) this.#events.set(key, event);
  }

  get size(): number {
    return this.#events.size;
  }

  get(key: string): RecordedEvent | undefined {
    return this.#events.get(key);
  }

  values(): RecordedEvent[] {
    return [...this.#events.values()];
  }

  set(key: string, event: RecordedEvent): void {
    const existed = this.#events.delete(key);
    if (!this.#changed.has(key)) this.#changed.set(key, existed);
    this.#events.set(key, event);
    if (this.#events.size > this.#capacity) this.deleteOldestWhile(() => this.#events.size > this.#capacity);
  }

  delete(key: string): void {
    if (!this.#events.delete(key)) return;
    if (this.#changed.get(key) === false) this.#changed.delete(key);
    else this.#changed.set(key, true);
  }

  deleteOldestWhile(test: (event: RecordedEvent) => boolean): void {
    for (const [key, event] of this.#events) {
      if (!test(event)) return;
      this.delete(key);
    }
  }

  deleteWhere(test: (event: RecordedEvent, key: string) => boolean): void {
    for (const [key, event] of this.#events) if (test(event, key)) this.delete(key);
  }

  save(saveValue: SaveValue): void {
    for (const key of this.#changed.keys()) saveValue(this.#prefix + key, this.#events.get(key));
    this.#changed.clear();
  }
}
