import type { IncomingMessage } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, codeOf } from '../../common/errors.js';
import { type Outgoing, send } from './exchange.js';
import type { Endpoint, Locator } from './locator.js';

const POLL_MS = 50;
/** Someone who is restarting the recorder, perhaps with other flags, must not lose the directory to a bridge. */
const RESTART_GRACE_MS = 5000;
/** Less than clients give a call. */
const PATIENCE_MS = 20_000;

/** The way to the recorder, across its restarts. */
export class Link {
  readonly #locator: Locator;
  readonly #mayStart: boolean;
  #graceMs = 0;

  constructor(locator: Locator, { mayStart }: { mayStart: boolean }) {
    this.#locator = locator;
    this.#mayStart = mayStart;
  }

  get isUp(): boolean {
    return this.#locator.find() !== undefined;
  }

  /** Undefined if no recorder took the request, so that sending it again is safe. */
  async attempt(outgoing: Outgoing): Promise<IncomingMessage | undefined> {
    const endpoint = this.#locator.find();
    if (!endpoint) return undefined;
    try {
      const response = await this.#sendAsAgent(endpoint, outgoing);
      this.#graceMs = RESTART_GRACE_MS;
      if (response.statusCode !== 503) return response;
      response.resume();
    } catch (error) {
      if (codeOf(error) !== 'ECONNREFUSED') throw error;
    }
    return undefined;
  }

  /** Waits for a recorder to take the request, and starts one if none comes. */
  async deliver(outgoing: () => Outgoing): Promise<IncomingMessage> {
    const startedAt = performance.now();
    for (let mayStart = this.#mayStart; ; await setTimeout(POLL_MS, undefined, { signal: outgoing().signal })) {
      const response = await this.attempt(outgoing());
      if (response) return response;
      const elapsedMs = performance.now() - startedAt;
      if (elapsedMs > PATIENCE_MS) {
        throw new AfterlogError(
          'unavailable',
          'No recorder is running. Start one with afterlog serve, and call again.',
        );
      }
      if (mayStart && elapsedMs >= this.#graceMs) {
        mayStart = false;
        await this.#locator.start();
      }
    }
  }

  async #sendAsAgent(endpoint: Endpoint, outgoing: Outgoing): Promise<IncomingMessage> {
    const response = await send(endpoint, outgoing);
    if (response.statusCode !== 401) return response;
    response.resume();
    return send({ ...endpoint, token: this.#locator.configuredToken() }, outgoing);
  }
}
