import type { EventInput } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';

const MAX_WAITING_EVENTS = 5000;

/** Records what a socket pushes, a commit at a time, and holds the socket back while the store is behind. */
export class Relay {
  readonly #waiting: EventInput[] = [];
  #flushing: Promise<void> | undefined;
  #hasFailed = false;

  constructor(
    private readonly session: ConnectorSession,
    private readonly socket: { pause(): unknown; resume(): unknown },
    private readonly fail: (error: unknown) => void,
    private readonly position: () => unknown = () => undefined,
  ) {
    // At a stop, what waits is handed over at once, and so is committed ahead of the note of the stop.
    session.signal.addEventListener('abort', () => this.#recordWaiting().catch(fail));
  }

  add(events: EventInput[]): void {
    if (events.length === 0) return;
    for (const event of events) this.#waiting.push(event);
    if (this.#waiting.length >= MAX_WAITING_EVENTS) this.socket.pause();
    this.#flushing ??= this.#flush().catch((error) => this.#giveUp(error));
  }

  /** Resolves once all that was added is committed, so that an outage is stored after the events before it. */
  async drain(): Promise<void> {
    await this.#flushing;
  }

  /** What follows a failed commit belongs to the gap, and must not be stored with a position beyond it. */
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
