import {
  asyncScheduler,
  concatMap,
  defer,
  distinctUntilChanged,
  EMPTY,
  filter,
  from,
  type MonoTypeOperatorFunction,
  map,
  mergeMap,
  type ObservableInput,
  type OperatorFunction,
  of,
  repeat,
  type SchedulerLike,
  switchMap,
  take,
  takeWhile,
  timer,
} from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import type { Submission } from './validate.js';

/** Even an empty batch holds a request open. */
const OVERHEAD_BYTES = 1024;
/** A longer timer would miss a change of the clock, and overflows at 25 days. */
const LONGEST_SLEEP_MS = 60_000;
const RETRY_MS = 1000;

/** Backpressure: refuses batches while `maxBytes` of earlier ones are unanswered, so that memory stays flat. */
export function admit(maxBytes: number): MonoTypeOperatorFunction<Submission> {
  return (submissions) =>
    defer(() => {
      let waitingBytes = 0;
      return submissions.pipe(
        mergeMap((submission) => {
          if (waitingBytes >= maxBytes) {
            submission.refuse(
              new AfterlogError('busy', 'The store is behind. Nothing was stored: send it again soon.'),
            );
            return EMPTY;
          }
          const bytes = submission.bytes + OVERHEAD_BYTES;
          waitingBytes += bytes;
          const releasing =
            <Result>(answer: (result: Result) => void) =>
            (result: Result) => {
              waitingBytes -= bytes;
              answer(result);
            };
          return of({ ...submission, accept: releasing(submission.accept), refuse: releasing(submission.refuse) });
        }),
      );
    });
}

/**
 * Group commit without a batching delay: an item waits only for `ready`, and leaves with whatever arrived meanwhile, in
 * groups that stop growing at `maxBytes`.
 */
export function batch<Item extends { bytes: number }>(
  maxBytes: number,
  ready: (waiting: readonly Item[]) => ObservableInput<unknown>,
): OperatorFunction<Item, Item[]> {
  return (items) =>
    defer(() => {
      const queue: Item[] = [];
      const takeGroup = () => {
        let size = 0;
        for (let bytes = 0; size < queue.length && bytes < maxBytes; size++) bytes += queue[size]?.bytes ?? 0;
        return queue.splice(0, size);
      };
      const drain = defer(() => (queue.length > 0 ? from(ready(queue)).pipe(take(1), map(takeGroup)) : of([]))).pipe(
        repeat(),
        takeWhile((group) => group.length > 0),
      );
      return items.pipe(
        filter((item) => queue.push(item) === 1),
        concatMap(() => drain),
      );
    });
}

/** Emits when the latest deadline is reached, and each second after that until another replaces it. */
export function wakeAt(scheduler: SchedulerLike = asyncScheduler): OperatorFunction<number, unknown> {
  return (deadlines) =>
    deadlines.pipe(
      distinctUntilChanged(),
      switchMap((deadline) => {
        if (!Number.isFinite(deadline)) return EMPTY;
        // Timers may fire a millisecond before the clock shows their time.
        const delayMs = Math.min(LONGEST_SLEEP_MS, Math.max(0, deadline - scheduler.now() + 1));
        return timer(delayMs, RETRY_MS, scheduler);
      }),
    );
}
