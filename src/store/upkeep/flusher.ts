import { open } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

const DELAY_MS = 200;

/**
 * Flushes the write-ahead log to the disk in the background. A checkpoint must flush it on the main thread, and would
 * hold up every waiter for as long as that takes.
 */
export class Flusher {
  readonly #path: string;
  readonly #closing = new AbortController();
  #flushing: Promise<void> | undefined;
  #isDirty = false;

  /** Never give it the database itself: closing any handle of a file releases the process's locks on it. */
  constructor(logPath: string) {
    this.#path = logPath;
  }

  afterCommit(): void {
    this.#isDirty = true;
    // A fault of the disk is for the checkpoint to report.
    this.#flushing ??= this.#flushUntilClean().catch(() => {});
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#flushing;
  }

  async #flushUntilClean(): Promise<void> {
    try {
      while (this.#isDirty) {
        await setTimeout(DELAY_MS, undefined, { signal: this.#closing.signal, ref: false });
        this.#isDirty = false;
        const file = await open(this.#path, 'r+');
        await file.datasync().finally(() => file.close());
      }
    } finally {
      this.#flushing = undefined;
    }
  }
}
