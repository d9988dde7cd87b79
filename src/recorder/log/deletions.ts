import { randomUUID } from 'node:crypto';
import { messageOf } from '../../common/errors.js';
import type { PrivacyRule } from '../../events/privacy.js';
import type { Filter } from '../../query/filter.js';
import { deletedBy, PENDING_DELETIONS } from '../../query/hiding.js';
import type { DeletedCounts } from '../../store/upkeep/deleter.js';
import type { Dependencies } from '../dependencies.js';

/** Carries out the deletions that the journal records, one at a time, including those that a crash interrupted. */
export class Deletions {
  readonly #parts: Dependencies;
  readonly #started = new Map<string, Promise<DeletedCounts>>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(parts: Dependencies) {
    this.#parts = parts;
    parts.pipeline.commits.subscribe(({ state }) => state.has(PENDING_DELETIONS.name) && this.#startPending());
    this.#startPending();
  }

  /** Resolves when none is under way. */
  get finished(): Promise<unknown> {
    return this.#turn;
  }

  /** Resolves once the events are gone from the disk itself. */
  async delete(filter: Filter, hiding: PrivacyRule): Promise<DeletedCounts> {
    const id = randomUUID();
    await this.#parts.pipeline.command({ op: 'erase', id, erasure: { filter, hiding } });
    return (await this.#started.get(id)) ?? { deleted: 0, deletedFromArchives: 0 };
  }

  #startPending(): void {
    const { store, warn } = this.#parts;
    for (const [id, erasure] of store.state.list(PENDING_DELETIONS)) {
      if (this.#started.has(id)) continue;
      const erased = this.#turn.then(() => store.delete(id, deletedBy(erasure), erasure.throughId));
      this.#started.set(id, erased);
      this.#turn = erased
        .catch((error) => warn(`A deletion failed, and will be tried again at the next start: ${messageOf(error)}`))
        // Later than its caller, who learns of the commit in this same turn of the event loop.
        .then(() => setImmediate(() => this.#started.delete(id)));
    }
  }
}
