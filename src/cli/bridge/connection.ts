import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { errorOf } from '../../client/connection.js';
import { sendRequest } from '../../client/node-http.js';
import { AfterlogError, codeOf } from '../../common/errors.js';
import type { Module } from '../../config/permission-settings.js';
import { revisionOf } from '../../server/mcp/messages.js';
import type { Endpoint, Locator } from './locator.js';

const POLL_MS = 50;
/** How long to wait before replacing a recorder that has gone, in case its owner is restarting it. */
const RESTART_GRACE_MS = 5000;
/** Shorter than MCP clients' own timeout. */
const DELIVERY_TIMEOUT_MS = 20_000;

export interface ConnectionOptions {
  mayStart: boolean;
  modules: Module[];
}

interface McpRequest {
  /** Without a message, the request is a GET of the session's stream. */
  message?: JSONRPCRequest;
  sessionId?: string;
  signal: AbortSignal;
}

const asHeader = (value: string) =>
  /^[!-<>-~]+$/.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;

/** Over HTTP, a request that names its revision must repeat it, its method and its target in headers. */
function revisionHeaders(message: JSONRPCRequest): OutgoingHttpHeaders {
  const revision = revisionOf(message);
  if (revision === undefined) return {};
  const subject = message.params?.name ?? message.params?.uri;
  return {
    'mcp-protocol-version': asHeader(revision),
    'mcp-method': asHeader(message.method),
    ...(typeof subject === 'string' && { 'mcp-name': asHeader(subject) }),
  };
}

function send(
  { url, token }: Endpoint,
  modules: Module[],
  { message, sessionId, signal }: McpRequest,
): Promise<IncomingMessage> {
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    ...(sessionId && { 'mcp-session-id': sessionId }),
    ...(message && revisionHeaders(message)),
  };
  return sendRequest(`${url}/mcp?modules=${modules.join(',')}`, {
    token,
    headers,
    body: message && JSON.stringify(message),
    signal,
  });
}

/** The recorder writes each message of a stream on one line. An error that is not JSON-RPC is thrown. */
export async function* messagesOf(response: IncomingMessage): AsyncIterable<JSONRPCMessage> {
  if (response.headers['content-type'] === 'text/event-stream') {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
    }
    return;
  }
  const body = await text(response);
  if (response.statusCode === 202) return;
  const message = JSON.parse(body);
  if (!message.jsonrpc) throw errorOf(message, response.statusCode ?? 500);
  yield message;
}

/** Sends requests to the recorder, and finds it again after a restart. */
export class RecorderConnection {
  readonly #locator: Locator;
  readonly #mayStart: boolean;
  readonly #modules: Module[];
  #graceMs = 0;

  constructor(locator: Locator, { mayStart, modules }: ConnectionOptions) {
    this.#locator = locator;
    this.#mayStart = mayStart;
    this.#modules = modules;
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
    const response = await send(endpoint, this.#modules, request);
    if (response.statusCode !== 401) return response;
    response.resume();
    return send({ ...endpoint, token: this.#locator.configuredToken() }, this.#modules, request);
  }
}
