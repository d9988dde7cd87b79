import { MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { type ConnectorSession, gapEvent } from '../connector.js';

/** Core NATS has no backpressure, so messages beyond this buffer size are dropped and counted in a gap. */
const MAX_WAITING_BYTES = 8 * MiB;
const MESSAGE_OVERHEAD_BYTES = 256;

/** Buffers the messages that arrive while the previous batch is being committed. */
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
    // Flush on stop, so that buffered events are committed before the `source_down` event.
    session.signal.addEventListener('abort', () => this.#recordWaiting().catch(fail));
  }

  /** Resolves once all added events are committed. */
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
