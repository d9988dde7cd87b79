import { z } from 'zod';
import { type Data, isData, KINDS, type RecordedEvent } from '../../events/event.js';

/** Takes one changed part of the state. `undefined` deletes it. */
export type SavePart = (key: string, value: unknown) => void;
export type SavedParts = ReadonlyMap<string, unknown>;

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
 * Events by key, the oldest giving way when it is full. Each is a part of the saved state, written only when it has
 * changed. They are held in id order, which is how a restored table comes to evict the same ones.
 */
export class SavedEvents {
  readonly #prefix: string;
  readonly #capacity: number;
  readonly #events = new Map<string, RecordedEvent>();
  /** Keys changed since the last save, and whether that save holds them. */
  readonly #changed = new Map<string, boolean>();

  constructor(name: string, capacity: number, saved: SavedParts) {
    this.#prefix = `${name}:`;
    this.#capacity = capacity;
    const restored = [...saved]
      .filter(([key]) => key.startsWith(this.#prefix))
      .map(([key, value]) => ({ key: key.slice(this.#prefix.length), event: eventSchema.parse(value) }))
      .sort((a, b) => a.event.id - b.event.id);
    for (const { key, event } of restored) this.#events.set(key, event);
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

  save(savePart: SavePart): void {
    for (const key of this.#changed.keys()) savePart(this.#prefix + key, this.#events.get(key));
    this.#changed.clear();
  }
}
