import { randomUUID } from 'node:crypto';
import { SerialQueue } from '../../common/async.js';
import { messageOf } from '../../common/errors.js';
import type { PrivacyRule } from '../../events/privacy.js';
import type { Filter } from '../../query/filter.js';
import { deletedBy, PENDING_DELETIONS } from '../../query/hiding.js';
import type { DeletedCounts } from '../../store/upkeep/deleter.js';
import type { Dependencies } from '../dependencies.js';
import { markedIds } from './marks.js';

/** Carries out the deletions that the journal records, one at a time, including those that a crash interrupted. */
export class Deletions {
  readonly #deps: Dependencies;
  readonly #started = new Map<string, Promise<DeletedCounts>>();
  readonly #queue = new SerialQueue();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    deps.pipeline.commits.subscribe(({ state }) => state.has(PENDING_DELETIONS.name) && this.#startPending());
    this.#startPending();
  }

  get finished(): Promise<unknown> {
    return this.#queue.idle;
  }

  /** Resolves once the events are gone from the disk itself. */
  async delete(filter: Filter, rule: PrivacyRule): Promise<DeletedCounts> {
    const id = randomUUID();
    const { log, pipeline } = this.#deps;
    const marked = filter.mark === undefined ? undefined : await markedIds(log, filter.mark);
    // An open range would be infinite, which JSON cannot hold.
    const ids = marked && { ...marked, beforeId: Math.min(marked.beforeId, log.lastId + 1) };
    await pipeline.command({ op: 'erase', id, erasure: { filter, hiding: rule, markedIds: ids } });
    return (await this.#started.get(id)) ?? { deleted: 0, deletedFromArchives: 0 };
  }

  #startPending(): void {
    const { store, warn } = this.#deps;
    for (const [id, deletion] of store.state.list(PENDING_DELETIONS)) {
      if (this.#started.has(id)) continue;
      const counts = this.#queue.run(() => store.delete(id, deletedBy(deletion), deletion.throughId));
      this.#started.set(id, counts);
      void counts
        .catch((error) => warn(`A deletion failed, and will be tried again at the next start: ${messageOf(error)}`))
        // Keep the result for one more turn of the event loop: `delete` hears of the commit after this class does, and then reads it.
        .then(() => setImmediate(() => this.#started.delete(id)));
    }
  }
}
