import { codeOf } from '../common/errors.js';
import { stringifyJson } from '../common/json.js';
import { KiB, LIMITS, MiB } from '../common/limits.js';
import type { Ack } from '../events/commit/batch.js';
import type { EventInput } from '../events/event.js';
import { Connection, type ConnectionOptions } from './connection.js';

export interface ProducerOptions extends ConnectionOptions {
  /** The source of events that do not name one. */
  source?: string;
  /** Called for each event that the recorder rejects. The default logs it with `console.warn`. */
  onRejected?(event: EventInput, message: string): void;
}

export interface Totals {
  stored: number;
  throttled: number;
  /** Events already stored by an earlier attempt whose response was lost. */
  duplicates: number;
  rejected: number;
  lastId: number;
  /** The notes of all acknowledgements so far, each once. */
  notes?: string[];
}

const BATCH_CHARS = 512 * KiB;
const QUEUE_CHARS = 8 * MiB;

/** Sends events in order, in batches, each exactly once however often it has to be retried. */
export class Producer {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #onRejected: NonNullable<ProducerOptions['onRejected']>;
  readonly #totals: Totals = { stored: 0, throttled: 0, duplicates: 0, rejected: 0, lastId: 0 };
  /** Events are queued as JSON, so that the caller may reuse its objects. */
  readonly #queue: string[] = [];
  #queuedChars = 0;
  /** The batch numbered `#seq`. A retry must send exactly the same events. */
  #batch: string[] = [];
  #name = crypto.randomUUID();
  #seq = 0;
  #sending: Promise<void> | undefined;

  constructor({ source, onRejected, ...connection }: ProducerOptions = {}) {
    this.#connection = new Connection(connection);
    this.#path = `/v1/events${source === undefined ? '' : `?source=${encodeURIComponent(source)}`}`;
    this.#onRejected = onRejected ?? ((event, message) => console.warn(`afterlog rejected ${event.type}: ${message}`));
  }

  /** Queues an event. Resolves at once unless the queue is full, so awaiting it keeps memory flat. */
  async push(event: EventInput): Promise<void> {
    const json = stringifyJson({ ...event, timestamp: event.timestamp ?? Date.now() });
    // Rejected here, because it could push its whole batch past the request size limit.
    if (json.length > LIMITS.eventBytes) {
      return this.#reject(event, `The event is larger than the limit of ${LIMITS.eventBytes / KiB} KiB.`);
    }
    this.#queue.push(json);
    this.#queuedChars += json.length;
    const sending = this.#send();
    if (this.#queuedChars > QUEUE_CHARS) await sending;
  }

  /** Resolves once all that was pushed is acknowledged. If it rejects, the events stay queued for another try. */
  async flush(): Promise<Totals> {
    while (this.#batch.length + this.#queue.length > 0) await this.#send();
    return { ...this.#totals };
  }

  #send(): Promise<void> {
    if (!this.#sending) {
      // Starts in a microtask, so that a burst of pushes becomes one batch.
      this.#sending = Promise.resolve().then(() => this.#drain());
      // `flush` tries again, and reports the failure.
      this.#sending.catch(() => {});
    }
    return this.#sending;
  }

  async #drain(): Promise<void> {
    try {
      while (this.#batch.length + this.#queue.length > 0) {
        if (this.#batch.length === 0) this.#batch = this.#takeBatch();
        const ack = await this.#connection.retrying(() => this.#post());
        const { stored, throttled, duplicates, rejected, lastId, notes } = ack;
        const sent = this.#batch;
        this.#batch = [];
        this.#seq++;
        this.#totals.stored += stored;
        this.#totals.throttled += throttled;
        this.#totals.duplicates += duplicates;
        this.#totals.lastId = lastId;
        if (notes) this.#totals.notes = [...new Set([...(this.#totals.notes ?? []), ...notes])];
        for (const { index, message } of rejected) this.#reject(JSON.parse(sent[index] ?? '{}'), message);
      }
    } finally {
      this.#sending = undefined;
    }
  }

  #takeBatch(): string[] {
    let [count, chars] = [0, 0];
    while (count < this.#queue.length && chars < BATCH_CHARS) chars += this.#queue[count++]?.length ?? 0;
    this.#queuedChars -= chars;
    return this.#queue.splice(0, count);
  }

  async #post(): Promise<Ack> {
    const headers = { 'afterlog-producer': this.#name, 'afterlog-seq': String(this.#seq) };
    try {
      return await this.#connection.post<Ack>(this.#path, { body: `[${this.#batch.join(',')}]`, headers });
    } catch (error) {
      // With one batch in flight, a gap means that the recorder was restored from a backup. Continue under a new name.
      if (codeOf(error) === 'sequence_gap') this.#name = crypto.randomUUID();
      throw error;
    }
  }

  #reject(event: EventInput, message: string): void {
    this.#totals.rejected++;
    this.#onRejected(event, message);
  }
}
