import { getOrCreate, groupBy } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import type { Commit } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import { EventDigest } from '../../query/digest.js';
import type { Selection } from '../../query/filter.js';

export interface WakeUp {
  reason: 'matched' | 'timeout' | 'stopping';
  /** No event up to this one matched while it was parked. */
  quietThrough: number;
  /** How many of those were passed over for being imported. */
  passedOver: number;
}

interface Waiter {
  selection: Selection;
  passedOver: number;
  wake(reason: WakeUp['reason'], quietThrough: number): void;
}

const ANY_TYPE = Symbol('any type');

/** Parked waits, indexed by type so that a commit troubles only those that it might concern. */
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

  /** Holds nothing but the selection: no transaction, and no events. */
  park(selection: Selection, timeoutMs: number, signal?: AbortSignal): Promise<WakeUp> {
    if (this.#stopping) return Promise.resolve({ reason: 'stopping', quietThrough: this.#head, passedOver: 0 });
    if (this.count >= LIMITS.parkedWaits) {
      throw new AfterlogError(
        'too_many_waits',
        `The limit of ${LIMITS.parkedWaits} parked waits is reached. Try again.`,
      );
    }
    return new Promise((resolve, reject) => {
      const types: readonly (string | typeof ANY_TYPE)[] = selection.types ?? [ANY_TYPE];
      const leave = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        this.#all.delete(waiter);
        for (const type of types) {
          if (this.#byType.get(type)?.delete(waiter) && this.#byType.get(type)?.size === 0) this.#byType.delete(type);
        }
      };
      const cancel = () => {
        leave();
        reject(new AfterlogError('cancelled', 'The wait was cancelled.'));
      };
      const wake: Waiter['wake'] = (reason, quietThrough) => {
        leave();
        resolve({ reason, quietThrough, passedOver: waiter.passedOver });
      };
      const waiter: Waiter = { selection, passedOver: 0, wake };
      const timer = setTimeout(() => wake('timeout', this.#head), timeoutMs);
      this.#all.add(waiter);
      for (const type of types) getOrCreate(this.#byType, type, () => new Set()).add(waiter);
      if (signal?.aborted) cancel();
      else signal?.addEventListener('abort', cancel);
    });
  }

  notify({ events }: Commit): void {
    const quietThrough = this.#head;
    this.#head = events.at(-1)?.id ?? quietThrough;
    if (this.count === 0) return;

    const passedOver = new Map<Waiter, number>();
    const offer = (type: string | typeof ANY_TYPE, offered: RecordedEvent[]) => {
      const digest = new EventDigest(offered);
      for (const waiter of this.#byType.get(type) ?? []) {
        const { mayMatch, matches, passesOver } = waiter.selection;
        if (!mayMatch(digest)) continue;
        for (const event of offered) {
          if (!matches(event)) continue;
          if (!passesOver(event)) {
            waiter.wake('matched', quietThrough);
            break;
          }
          passedOver.set(waiter, (passedOver.get(waiter) ?? 0) + 1);
        }
      }
    };
    offer(ANY_TYPE, events);
    for (const [type, ofType] of groupBy(events, (event) => event.type)) offer(type, ofType);
    // Only now, because a waiter that woke reads this commit itself.
    for (const [waiter, count] of passedOver) waiter.passedOver += count;
  }

  /** Wakes every wait, and parks no more. */
  release(): void {
    this.#stopping = true;
    for (const waiter of this.#all) waiter.wake('stopping', this.#head);
  }
}
