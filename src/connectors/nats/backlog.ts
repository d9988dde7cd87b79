import type { EventInput } from '../../events/event.js';
import { MiB } from '../../events/limits.js';
import { gapEvent, type Session } from '../connector.js';

/** NATS cannot slow a publisher down, so beyond this much the loss is counted instead. */
const MAX_WAITING_BYTES = 8 * MiB;
const MESSAGE_OVERHEAD_BYTES = 256;

/** Holds what arrives while the batch before it is being committed. */
export class Backlog {
  readonly #session: Session;
  #events: EventInput[] = [];
  #bytes = 0;
  #missed = 0;
  #recording: Promise<void> | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Resolves once all that was added is committed. */
  async emptied(): Promise<void> {
    await this.#recording;
  }

  add(bytes: number, read: () => EventInput[], fail: (error: unknown) => void): void {
    if (this.#bytes >= MAX_WAITING_BYTES) this.#missed++;
    else for (const event of read()) this.#events.push(event);
    this.#bytes += bytes + MESSAGE_OVERHEAD_BYTES;
    this.#recording ??= this.#record().catch(fail);
  }

  async #record(): Promise<void> {
    while (this.#bytes > 0) {
      const events = this.#events;
      if (this.#missed > 0)
        events.push(gapEvent({ reason: 'Messages came faster than they could be stored.', missed: this.#missed }));
      [this.#events, this.#bytes, this.#missed] = [[], 0, 0];
      await this.#session.record(events);
    }
    this.#recording = undefined;
  }
}
