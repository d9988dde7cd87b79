import { getOrCreate, groupBy } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import type { Commit } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import { isPattern } from '../../query/conditions.js';
import { EventDigest } from '../../query/digest.js';
import { compileFilter, type Selection } from '../../query/filter.js';

export interface WakeUp {
  reason: 'matched' | 'timeout' | 'stopping';
  /** No event up to this id ended the wait. */
  checkedThroughId: number;
  /** How many matches up to that id were skipped because they were imported. */
  skipped: number;
}

interface Waiter {
  selection: Selection;
  skipped: number;
  wake(reason: WakeUp['reason'], checkedThroughId: number): void;
}

const ANY_TYPE = Symbol('any type');

/**
 * A user's pattern may be slow or throw, so it must not run inside a commit. Such a wait is woken by its other
 * conditions, and tests the pattern as it reads.
 */
function withoutPatterns(selection: Selection): Selection {
  const { parsed } = selection;
  const conditions = parsed.conditions.filter((condition) => !isPattern(condition));
  if (conditions.length === parsed.conditions.length) return selection;
  return compileFilter({ ...parsed, conditions, skipImported: false });
}

/** Parked waits, indexed by event type so that a commit checks only the waits that it could match. */
export class Waiters {
  readonly #byType = new Map<string | typeof ANY_TYPE, Set<Waiter>>();
  readonly #all = new Set<Waiter>();
  #head: number;
  #stopping = false;

  constructor(head: number) {
    this.#head = head;
  }

  get count(): number {
    return this.#all.size;
  }

  /** Resolves on a match, a timeout or a stop. A parked wait holds no transaction and no events. */
  park(selection: Selection, timeoutMs: number, signal?: AbortSignal): Promise<WakeUp> {
    if (this.#stopping) return Promise.resolve({ reason: 'stopping', checkedThroughId: this.#head, skipped: 0 });
    if (this.count >= LIMITS.parkedWaits) {
      throw new AfterlogError(
        'too_many_waits',
        `The limit of ${LIMITS.parkedWaits} parked waits is reached. Try again.`,
      );
    }
    return new Promise((resolve, reject) => {
      const types: readonly (string | typeof ANY_TYPE)[] = selection.types ?? [ANY_TYPE];
      const remove = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        this.#all.delete(waiter);
        for (const type of types) {
          if (this.#byType.get(type)?.delete(waiter) && this.#byType.get(type)?.size === 0) this.#byType.delete(type);
        }
      };
      const cancel = () => {
        remove();
        reject(new AfterlogError('cancelled', 'The wait was cancelled.'));
      };
      const wake: Waiter['wake'] = (reason, checkedThroughId) => {
        remove();
        resolve({ reason, checkedThroughId, skipped: waiter.skipped });
      };
      const waiter: Waiter = { selection: withoutPatterns(selection), skipped: 0, wake };
      const timer = setTimeout(() => wake('timeout', this.#head), timeoutMs);
      this.#all.add(waiter);
      for (const type of types) getOrCreate(this.#byType, type, () => new Set()).add(waiter);
      if (signal?.aborted) cancel();
      else signal?.addEventListener('abort', cancel);
    });
  }

  notify({ events }: Commit): void {
    const checkedThroughId = this.#head;
    this.#head = events.at(-1)?.id ?? checkedThroughId;
    if (this.count === 0) return;

    const skipped = new Map<Waiter, number>();
    const check = (type: string | typeof ANY_TYPE, candidates: RecordedEvent[]) => {
      const digest = new EventDigest(candidates);
      for (const waiter of this.#byType.get(type) ?? []) {
        const { admits, mayMatch, matches, passesOver } = waiter.selection;
        if ((type === ANY_TYPE && !digest.streams.some(admits)) || !mayMatch(digest)) continue;
        for (const event of candidates) {
          if (!matches(event)) continue;
          if (!passesOver(event)) {
            waiter.wake('matched', checkedThroughId);
            break;
          }
          skipped.set(waiter, (skipped.get(waiter) ?? 0) + 1);
        }
      }
    };
    check(ANY_TYPE, events);
    for (const [type, ofType] of groupBy(events, (event) => event.type)) check(type, ofType);
    // Added last: a waiter that woke scans this commit itself, and would count these twice.
    for (const [waiter, count] of skipped) waiter.skipped += count;
  }

  /** Wakes every wait, and parks no more. */
  release(): void {
    this.#stopping = true;
    for (const waiter of this.#all) waiter.wake('stopping', this.#head);
  }
}
