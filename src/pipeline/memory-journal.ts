import { setImmediate } from 'node:timers/promises';
import { map, type Observable } from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import { KiB } from '../common/limits.js';
import type { CommitTarget } from '../events/commit/commit.js';
import { Applier } from './apply/applier.js';
import { Lanes } from './apply/lanes.js';
import type { Entry, GroupApplier, Journal, OrderedGroup, Refuse } from './journal.js';

/** Commit a batch this large at once: grouping it with others saves no writes, and holding it costs memory. */
const LARGE_BATCH_BYTES = 128 * KiB;
/** After this many such commits in a row, let the event loop turn, or a caller in this process could block it for ever. */
const MAX_IMMEDIATE_COMMITS = 7;

type LocalGroup = OrderedGroup & { entries: Entry[] };

function localApplier(store: CommitTarget): GroupApplier<LocalGroup> {
  const lanes = new Lanes();
  let applier: Applier | undefined;
  return {
    apply({ entries }) {
      applier ??= new Applier(store, lanes);
      return applier.apply(entries);
    },
    reset() {
      applier = undefined;
    },
  };
}

/** The journal of one machine: groups keep the order in which they arrive. */
export class MemoryJournal implements Journal<LocalGroup> {
  readonly applier: GroupApplier<LocalGroup>;
  readonly #store: CommitTarget;
  #immediateCommits = 0;

  constructor(store: CommitTarget) {
    this.#store = store;
    this.applier = localApplier(store);
  }

  /** Waits for the end of this turn of the event loop, so that requests that arrived together share a commit. */
  ready([first, second]: readonly { bytes: number }[]): Promise<unknown> {
    const isLarge = first && !second && first.bytes >= LARGE_BATCH_BYTES;
    const isImmediate = isLarge && this.#immediateCommits < MAX_IMMEDIATE_COMMITS;
    this.#immediateCommits = isImmediate ? this.#immediateCommits + 1 : 0;
    return this.#store.backpressure() ?? (isImmediate ? Promise.resolve() : setImmediate());
  }

  order(groups: Observable<Entry[]>, refuse: Refuse): Observable<LocalGroup> {
    return groups.pipe(
      map((entries) => ({ entries, isLocal: true, onFailed: (error) => refuse(entries, AfterlogError.from(error)) })),
    );
  }
}
