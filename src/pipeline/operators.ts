import {
  asyncScheduler,
  defer,
  distinctUntilChanged,
  EMPTY,
  exhaustMap,
  expand,
  type MonoTypeOperatorFunction,
  map,
  mergeMap,
  type ObservableInput,
  type OperatorFunction,
  of,
  type SchedulerLike,
  switchMap,
  take,
  tap,
  timer,
} from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import type { Submission } from './validate.js';

/** Charged for every batch, because even an empty one keeps a request in memory. */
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

/** Removes items from the front until they amount to `maxBytes`. */
function takeGroup<Item extends { bytes: number }>(waiting: Item[], maxBytes: number): Item[] {
  let size = 0;
  for (let bytes = 0; size < waiting.length && bytes < maxBytes; size++) bytes += waiting[size]?.bytes ?? 0;
  return waiting.splice(0, size);
}

/**
 * Group commit without a timer: an item waits only until `ready` emits, and then leaves in one group with whatever
 * arrived meanwhile. A group stops growing at `maxBytes`, and the rest waits for `ready` again.
 */
export function batch<Item extends { bytes: number }>(
  maxBytes: number,
  ready: (waiting: readonly Item[]) => ObservableInput<unknown>,
): OperatorFunction<Item, Item[]> {
  return (items) =>
    defer(() => {
      const waiting: Item[] = [];
      const nextGroup = defer(() => ready(waiting)).pipe(
        take(1),
        map(() => takeGroup(waiting, maxBytes)),
      );
      const groupsUntilEmpty = nextGroup.pipe(expand(() => (waiting.length > 0 ? nextGroup : EMPTY)));
      return items.pipe(
        tap((item) => waiting.push(item)),
        // An item that arrives while groups are being sent leaves in one of them.
        exhaustMap(() => groupsUntilEmpty),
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
