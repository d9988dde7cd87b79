import { LRUCache } from 'lru-cache';

const STEP_MS = 250;
const CURSORS_REMEMBERED = 1000;

/** Remembers the log's recent last ids, to find what arrived lately: events do not record when they were received. */
export class RecentHeads {
  /** When each id was last given out as the cursor for "now". The event with that id may be much older. */
  readonly cursorTimes = new LRUCache<number, number>({ max: CURSORS_REMEMBERED });
  readonly #spanMs: number;
  /** The last id just before the first commit of each step. */
  readonly #steps: { at: number; head: number }[] = [];
  #head: number;

  constructor(head: number, spanMs: number) {
    this.#head = head;
    this.#spanMs = spanMs;
  }

  advance(head: number, now: number): void {
    if (now - (this.#steps.at(-1)?.at ?? Number.NEGATIVE_INFINITY) >= STEP_MS) {
      this.#steps.push({ at: now, head: this.#head });
      while (now - (this.#steps[0]?.at ?? now) > this.#spanMs) this.#steps.shift();
    }
    this.#head = head;
  }

  /** The last id as it was `spanMs` ago. */
  earlier(now: number): number {
    return this.#steps.find(({ at }) => now - at <= this.#spanMs)?.head ?? this.#head;
  }
}
