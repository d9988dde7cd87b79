import type { EventInput } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';

const MAX_WAITING_EVENTS = 5000;

/** Buffers a socket's events and commits them one batch at a time. Pauses the socket while the buffer is full. */
export class Relay {
  readonly #waiting: EventInput[] = [];
  #flushing: Promise<void> | undefined;
  #hasFailed = false;

  constructor(
    private readonly session: ConnectorSession,
    private readonly socket: { pause(): unknown; resume(): unknown },
    private readonly fail: (error: unknown) => void,
    private readonly position: () => unknown,
  ) {
    // Flush on stop, so that buffered events are committed before the `source_down` event.
    session.signal.addEventListener('abort', () => this.#recordWaiting().catch(fail));
  }

  add(events: EventInput[]): void {
    if (events.length === 0) return;
    for (const event of events) this.#waiting.push(event);
    if (this.#waiting.length >= MAX_WAITING_EVENTS) this.socket.pause();
    this.#flushing ??= this.#flush().catch((error) => this.#giveUp(error));
  }

  /** Resolves once all added events are committed. Await this so that an outage is stored after them. */
  async drain(): Promise<void> {
    await this.#flushing;
  }

  /** After a failed commit, later events are dropped as part of the gap: their position would skip the lost ones. */
  #giveUp(error: unknown): void {
    this.#hasFailed = true;
    this.fail(error);
  }

  async #recordWaiting(): Promise<void> {
    if (this.#hasFailed || this.#waiting.length === 0) return;
    await this.session.record(this.#waiting.splice(0), { position: this.position() });
  }

  async #flush(): Promise<void> {
    while (this.#waiting.length > 0) {
      await this.#recordWaiting();
      this.socket.resume();
    }
    this.#flushing = undefined;
  }
}
