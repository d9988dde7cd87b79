import { MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { type ConnectorSession, gapEvent } from '../connector.js';

/** NATS cannot slow a publisher down, so beyond this much the loss is counted instead. */
const MAX_WAITING_BYTES = 8 * MiB;
const MESSAGE_OVERHEAD_BYTES = 256;

/** Holds what arrives while the batch before it is being committed. */
export class Backlog {
  readonly #session: ConnectorSession;
  readonly #fail: (error: unknown) => void;
  #events: EventInput[] = [];
  #bytes = 0;
  #missed = 0;
  #recording: Promise<void> | undefined;

  constructor(session: ConnectorSession, fail: (error: unknown) => void) {
    this.#session = session;
    this.#fail = fail;
    // At a stop, what waits is handed over at once, and so is committed ahead of the note of the stop.
    session.signal.addEventListener('abort', () => this.#recordWaiting().catch(fail));
  }

  /** Resolves once all that was added is committed. */
  async emptied(): Promise<void> {
    await this.#recording;
  }

  add(bytes: number, read: () => EventInput[]): void {
    if (this.#bytes >= MAX_WAITING_BYTES) this.#missed++;
    else for (const event of read()) this.#events.push(event);
    this.#bytes += bytes + MESSAGE_OVERHEAD_BYTES;
    this.#recording ??= this.#record().catch(this.#fail);
  }

  async #record(): Promise<void> {
    while (this.#bytes > 0) await this.#recordWaiting();
    this.#recording = undefined;
  }

  async #recordWaiting(): Promise<void> {
    if (this.#bytes === 0) return;
    const [events, missed] = [this.#events, this.#missed];
    [this.#events, this.#bytes, this.#missed] = [[], 0, 0];
    if (missed > 0) events.push(gapEvent({ reason: 'Messages came faster than they could be stored.', missed }));
    await this.#session.record(events);
  }
}
