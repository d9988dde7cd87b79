import { open } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

const DELAY_MS = 200;

/**
 * Flushes the write-ahead log to disk in the background. Otherwise each checkpoint would have to flush all of it on the
 * main thread, which delays every waiting reader.
 */
export class Flusher {
  readonly #path: string;
  readonly #closing = new AbortController();
  #flushing: Promise<void> | undefined;
  #isDirty = false;

  /** Never pass the database file: closing any handle to a file releases all of the process's locks on it. */
  constructor(walPath: string) {
    this.#path = walPath;
  }

  afterCommit(): void {
    this.#isDirty = true;
    // Disk errors are ignored here, because the next checkpoint reports them.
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
