import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { codeOf, messageOf } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import type { ConfigurationOptions } from '../../config/configuration.js';
import type { EventInput } from '../../events/event.js';
import type { RecorderAccess } from '../access.js';
import { withAccess } from '../data-directory.js';
import { inform, plural } from '../terminal.js';

const BATCH_CHARS = MiB / 2;
/** Beyond this the program is slowed down to the recorder's pace or, if nothing can be stored, its events are dropped. */
const QUEUE_CHARS = 16 * MiB;
/** With no recorder running, the directory is held for at most this long at a time, and then left to other commands. */
const TURN_MS = 2000;
const PAUSE_MS = 500;
/** How long the end of the program waits for a recorder that cannot store. */
const PATIENCE_MS = 10_000;

interface Batch {
  events: EventInput[];
  chars: number;
  /** It may have been stored, so a retry must send exactly the same events. */
  isSent?: boolean;
}

/** Stores events in order and once each, through the recorder that holds the directory at the time or by opening it. */
export class EventSender {
  readonly #options: ConfigurationOptions;
  readonly #source: string;
  readonly #queue: Batch[] = [];
  #producer = { name: randomUUID(), seq: 0 };
  #queuedChars = 0;
  #dropped = 0;
  #failure: string | undefined;
  #giveUpAt = Infinity;
  #sending: Promise<void> | undefined;

  constructor(options: ConfigurationOptions, source: string) {
    this.#options = options;
    this.#source = source;
  }

  add(events: EventInput[]): void {
    if (this.#failure !== undefined && this.#queuedChars > QUEUE_CHARS) {
      this.#dropped += events.length;
      return;
    }
    const gap = { type: 'gap', data: { reason: 'the output could not be stored', missed: this.#dropped } };
    for (const event of this.#dropped > 0 ? [gap, ...events] : events) {
      const chars = JSON.stringify(event).length;
      const last = this.#queue.at(-1);
      if (last && !last.isSent && last.chars < BATCH_CHARS) {
        last.events.push(event);
        last.chars += chars;
      } else this.#queue.push({ events: [event], chars });
      this.#queuedChars += chars;
    }
    this.#dropped = 0;
    this.#sending ??= this.#send();
  }

  /** Resolves when there is room for more, or when waiting would not make any. */
  async ready(): Promise<void> {
    while (this.#queuedChars > QUEUE_CHARS && this.#failure === undefined) await setTimeout(20);
  }

  /** Stores what is left, and says what could not be. */
  async close(): Promise<void> {
    this.#giveUpAt = performance.now() + PATIENCE_MS;
    await this.#sending;
    if (this.#dropped > 0) this.add([]);
    await this.#sending;
    const lost = this.#queue.reduce((sum, { events }) => sum + events.length, this.#dropped);
    if (lost > 0) inform(`afterlog: ${plural(lost, 'event')} could not be recorded. ${this.#failure ?? ''}`);
  }

  async #send(): Promise<void> {
    while (this.#queue.length > 0) {
      const isRemote = await withAccess(this.#options, (access) => this.#sendFor(access)).catch((error) => {
        if (this.#failure === undefined) inform(`afterlog: not recording, and trying again. ${messageOf(error)}`);
        this.#failure = messageOf(error);
        // The store was restored from a backup, and expects an earlier batch.
        if (codeOf(error) === 'sequence_gap') this.#producer = { name: randomUUID(), seq: 0 };
        return false;
      });
      if (this.#failure !== undefined && performance.now() > this.#giveUpAt) break;
      const isClosing = this.#giveUpAt < Infinity && this.#failure === undefined;
      if (!isRemote && !isClosing) await setTimeout(PAUSE_MS);
    }
    this.#sending = undefined;
  }

  async #sendFor(access: RecorderAccess): Promise<boolean> {
    const endsAt = performance.now() + TURN_MS;
    for (let [batch] = this.#queue; batch && performance.now() < endsAt; [batch] = this.#queue) {
      batch.isSent = true;
      const { rejected } = await access.owner('push', {
        events: batch.events,
        source: this.#source,
        producer: this.#producer,
      });
      if (rejected[0]) inform(`afterlog: ${plural(rejected.length, 'event')} rejected. ${rejected[0].message}`);
      this.#producer.seq++;
      this.#queue.shift();
      this.#queuedChars -= batch.chars;
      this.#failure = undefined;
    }
    return access.isRemote;
  }
}
