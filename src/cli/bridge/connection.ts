import type { IncomingMessage } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, codeOf } from '../../common/errors.js';
import type { Endpoint, Locator } from './locator.js';
import { type McpRequest, send } from './mcp-http.js';

const POLL_MS = 50;
/** How long to wait before replacing a recorder that has gone, in case its owner is restarting it. */
const RESTART_GRACE_MS = 5000;
/** Shorter than MCP clients' own timeout. */
const DELIVERY_TIMEOUT_MS = 20_000;

/** Sends requests to the recorder, and finds it again after a restart. */
export class RecorderConnection {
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

  /** Returns undefined if no recorder accepted the request, in which case it is safe to send again. */
  async trySend(request: McpRequest): Promise<IncomingMessage | undefined> {
    const endpoint = this.#locator.find();
    if (!endpoint) return undefined;
    try {
      const response = await this.#sendAsAgent(endpoint, request);
      this.#graceMs = RESTART_GRACE_MS;
      if (response.statusCode !== 503) return response;
      response.resume();
    } catch (error) {
      if (codeOf(error) !== 'ECONNREFUSED') throw error;
    }
    return undefined;
  }

  /** Waits for a recorder to take the request, and starts one if none comes. */
  async deliver(request: () => McpRequest): Promise<IncomingMessage> {
    const startedAt = performance.now();
    for (let mayStart = this.#mayStart; ; await setTimeout(POLL_MS, undefined, { signal: request().signal })) {
      const response = await this.trySend(request());
      if (response) return response;
      const elapsedMs = performance.now() - startedAt;
      if (elapsedMs > DELIVERY_TIMEOUT_MS) {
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

  async #sendAsAgent(endpoint: Endpoint, request: McpRequest): Promise<IncomingMessage> {
    const response = await send(endpoint, request);
    if (response.statusCode !== 401) return response;
    response.resume();
    return send({ ...endpoint, token: this.#locator.configuredToken() }, request);
  }
}
