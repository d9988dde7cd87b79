import { randomUUID } from 'node:crypto';
import { ERASURES, erasedBy } from '../events/erasure.js';
import { messageOf } from '../events/errors.js';
import type { Filter } from '../events/filter.js';
import type { Hiding } from '../events/hiding.js';
import type { Erased } from '../store/eraser.js';
import type { Parts } from './parts.js';

/** Carries out the deletions that the journal records, one at a time, including those that a crash interrupted. */
export class Deletions {
  readonly #parts: Parts;
  readonly #started = new Map<string, Promise<Erased>>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(parts: Parts) {
    this.#parts = parts;
    parts.pipeline.commits.subscribe(({ state }) => state.has(ERASURES.name) && this.#startPending());
    this.#startPending();
  }

  /** Resolves when none is under way. */
  get finished(): Promise<unknown> {
    return this.#turn;
  }

  /** Resolves once the events are gone from the disk itself. */
  async delete(filter: Filter, hiding: Hiding): Promise<Erased> {
    const id = randomUUID();
    await this.#parts.pipeline.command({ op: 'erase', id, erasure: { filter, hiding } });
    return (await this.#started.get(id)) ?? { deleted: 0, deletedFromArchives: 0 };
  }

  #startPending(): void {
    const { store, warn } = this.#parts;
    for (const [id, erasure] of store.state.list(ERASURES)) {
      if (this.#started.has(id)) continue;
      const erased = this.#turn.then(() => store.erase(id, erasedBy(erasure), erasure.throughId));
      this.#started.set(id, erased);
      this.#turn = erased
        .catch((error) => warn(`A deletion failed, and will be tried again at the next start: ${messageOf(error)}`))
        // Later than its caller, who learns of the commit in this same turn of the event loop.
        .then(() => setImmediate(() => this.#started.delete(id)));
    }
  }
}
