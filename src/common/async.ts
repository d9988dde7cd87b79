import { setTimeout } from 'node:timers/promises';

/** Waits for `ms`. If the signal aborts, it resolves early instead of rejecting. */
export const pause = (ms: number, signal: AbortSignal) => setTimeout(ms, undefined, { signal }).catch(() => {});

/** Calls `check` now and after each pause, until the signal aborts or `check` throws. */
export async function poll(pauseMs: number, signal: AbortSignal, check: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await check();
    await pause(pauseMs, signal);
  }
}

const ignore = () => {};

/** Runs tasks one at a time, in the order given. A task that fails does not stop the next. */
export class SerialQueue {
  #last: Promise<unknown> = Promise.resolve();

  /** Resolves once every task given so far has ended. */
  get idle(): Promise<unknown> {
    return this.#last;
  }

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    // The result is dropped, or the queue would keep it in memory until the next task has ended.
    this.#last = result.then(ignore, ignore);
    return result;
  }
}
