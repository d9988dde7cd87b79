import { AfterlogError, codeOf, quote } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Filter } from '../../query/filter.js';
import { SavedValues } from '../saved-values.js';

/** A named filter, and how far its reader has acknowledged. */
export interface Subscription {
  filter: Filter;
  afterId: number;
}

/** A subscription to one key of pushed data. Reading takes the events off the queue. */
export interface PushQueue {
  capacity: number;
  cursor: number;
  drained: number;
}

export function checkRoomFor(values: Pick<SavedValues<unknown>, 'list'>): void {
  if (values.list().length < LIMITS.subscriptions) return;
  throw new AfterlogError('limit_exceeded', `The limit of ${LIMITS.subscriptions} subscriptions is reached. End one.`);
}

/** What a read-only tool needs of subscriptions. Acknowledging counts as reading, so it needs no further permission. */
export type SubscriptionReader = Pick<Subscriptions, 'get' | 'acknowledge'>;

export class Subscriptions {
  readonly pushQueues: SavedValues<PushQueue>;
  readonly #saved: SavedValues<Subscription>;

  constructor(state: SavedState, pipeline: Pipeline) {
    this.#saved = new SavedValues(stateNamespace('subscription'), state, pipeline);
    this.pushQueues = new SavedValues(stateNamespace('push-queue'), state, pipeline);
  }

  list(): ({ name: string } & Subscription)[] {
    return this.#saved.list().map(([name, subscription]) => ({ name, ...subscription }));
  }

  get(name: string): Subscription {
    const subscription = this.#saved.get(name);
    if (subscription) return subscription;
    throw new AfterlogError(
      'not_found',
      `There is no subscription ${quote(name)}. Make it with events_subscribe; recorder_status lists those that exist.`,
    );
  }

  /** A name that exists keeps its position unless `afterId` is given, so subscribing again is always safe. */
  subscribe(name: string, filter: Filter, afterId: number | undefined, head: number) {
    return this.#saved.inTurn(async () => {
      const existing = this.#saved.get(name);
      if (!existing) checkRoomFor(this.#saved);
      const subscription = { filter, afterId: afterId ?? existing?.afterId ?? head };
      await this.#saved.set(name, subscription);
      return { created: !existing, ...subscription };
    });
  }

  /** Only ever moves forward, so that a late retry cannot undo an acknowledgement. */
  acknowledge(name: string, afterId: number): Promise<void> {
    return this.#saved.inTurn(async () => {
      const subscription = this.get(name);
      if (afterId <= subscription.afterId) return;
      await this.#saved.set(name, { ...subscription, afterId }).catch((error) => {
        // Keep reading while the cluster cannot be written. The next acknowledgement covers this one.
        if (codeOf(error) !== 'unavailable') throw error;
      });
    });
  }

  /** Returns whether it existed. */
  unsubscribe(name: string): Promise<boolean> {
    return this.#saved.inTurn(async () => {
      if (!this.#saved.get(name)) return false;
      await this.#saved.set(name, undefined);
      return true;
    });
  }
}
