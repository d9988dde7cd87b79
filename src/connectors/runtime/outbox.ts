import { setTimeout } from 'node:timers/promises';
import { SerialQueue } from '../../common/async.js';
import { codeOf } from '../../common/errors.js';
import type { Batch, Receipt } from '../../events/commit/batch.js';
import { type Intake, inputOf } from '../connector.js';
import type { Secrets } from './secrets.js';

/** A batch without the fields that the outbox fills in: the input, the source and the position's revision. */
export type ConnectorBatch = Omit<Batch, 'input' | 'source' | 'position'> & {
  position?: { key: string; value: unknown };
};

/** Hands one connector's batches to the pipeline one at a time, so that a retry cannot reorder them. */
export class Outbox {
  readonly #name: string;
  readonly #intake: Intake;
  readonly #secrets: Secrets;
  readonly #queue = new SerialQueue();

  constructor(name: string, { send, position }: Intake, secrets: Secrets) {
    this.#name = name;
    this.#intake = { send: retryWhileBusy(send), position };
    this.#secrets = secrets;
  }

  /** Resolves once every batch queued so far is committed or has failed. */
  get idle(): Promise<unknown> {
    return this.#queue.idle;
  }

  send(batch: Batch): Promise<Receipt> {
    return this.#queue.run(() => this.#intake.send(batch));
  }

  /**
   * Queues a batch that is built only after earlier batches commit, so `build` sees their positions. If `build` returns
   * undefined, nothing is sent.
   */
  enqueue(build: () => ConnectorBatch | undefined): Promise<void> {
    return this.#queue.run(async () => {
      const batch = build();
      if (batch) await this.#intake.send(this.#complete(batch));
    });
  }

  #complete({ events, problems, position, ...flags }: ConnectorBatch): Batch {
    return {
      ...flags,
      input: inputOf(this.#name),
      source: this.#name,
      events: this.#secrets.redactEvents(events),
      problems: problems?.map((problem) => this.#secrets.redact(problem)),
      position: position && { ...position, revision: (this.#intake.position(position.key)?.revision ?? 0) + 1 },
    };
  }
}

const BUSY_PAUSE_MS = 20;

/** Waits and retries while the pipeline is busy. Remote producers get the `busy` error instead and retry themselves. */
export function retryWhileBusy(send: Intake['send']): Intake['send'] {
  return async (batch) => {
    for (;;) {
      try {
        return await send(batch);
      } catch (error) {
        if (codeOf(error) !== 'busy') throw error;
        await setTimeout(BUSY_PAUSE_MS);
      }
    }
  };
}
