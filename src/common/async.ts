import { setTimeout } from 'node:timers/promises';

/** Ends early, and quietly, if the signal aborts. */
export const pause = (ms: number, signal: AbortSignal) => setTimeout(ms, undefined, { signal }).catch(() => {});

/** Looks at once, and then again after each pause, until the signal aborts or a look throws. */
export async function poll(pauseMs: number, signal: AbortSignal, look: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await look();
    await pause(pauseMs, signal);
  }
}

/** Runs tasks one at a time, in the order given. A task that fails does not stop the next. */
export class SerialQueue {
  #last: Promise<unknown> = Promise.resolve();

  /** Resolves once every task given so far has ended. */
  get idle(): Promise<unknown> {
    return this.#last;
  }

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => {});
    return result;
  }
}
