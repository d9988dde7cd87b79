import { setImmediate } from 'node:timers/promises';
import { AfterlogError } from '../common/errors.js';
import { KiB } from '../common/limits.js';
import type { CommitTarget } from '../events/commit/commit.js';
import { Applier, type EntryResult, STAGES } from './apply/applier.js';
import { Lanes } from './apply/lanes.js';
import { type Entry, type Journal, type JournalListener, refusals } from './journal.js';

/** A batch this large gains nothing from company, and holding it while others are parsed costs memory and collection. */
const LARGE_BATCH_BYTES = 128 * KiB;
/** So many in a row, or a caller in this process that pushes without end would keep the event loop from turning. */
const MAX_HURRIED = 7;

/** On one machine, the order of arrival is the order. */
export class MemoryJournal implements Journal {
  readonly #store: CommitTarget;
  readonly #lanes = new Lanes();
  #listener: JournalListener | undefined;
  #applier: Applier | undefined;
  #hurried = 0;

  constructor(store: CommitTarget) {
    this.#store = store;
  }

  follow(listener: JournalListener): void {
    this.#listener = listener;
  }

  /** The end of this turn of the event loop gathers every request that arrived together. */
  ready([first, second]: readonly { bytes: number }[]): Promise<unknown> {
    const isLarge = first && !second && first.bytes >= LARGE_BATCH_BYTES;
    this.#hurried = isLarge && this.#hurried < MAX_HURRIED ? this.#hurried + 1 : 0;
    return this.#store.backpressure() ?? (this.#hurried > 0 ? Promise.resolve() : setImmediate());
  }

  append(group: Entry[]): void {
    this.#listener?.answer(this.#commit(group));
  }

  #commit(group: Entry[]): EntryResult[] {
    try {
      this.#applier ??= new Applier(this.#store, STAGES, this.#lanes);
      const { commit, outcomes } = this.#applier.apply(group);
      this.#store.commit(commit);
      this.#listener?.committed(commit, this.#applier.deadline(commit.receivedAt));
      return outcomes;
    } catch (error) {
      // Apply ran ahead of the disk. It is rebuilt from there, exactly as after a crash.
      this.#applier = undefined;
      return refusals(group, AfterlogError.from(error));
    }
  }
}
