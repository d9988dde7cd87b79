import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { MiB } from '../../common/limits.js';
import type { Caller } from '../../tools/toolbox.js';
import type { Change } from './changes.js';
import { sendEvent } from './event-stream.js';
import { answer, IDENTITY, SERVER_OPTIONS, type Tools } from './service.js';

interface Delivery {
  caller: Caller;
  /** Aborts when nobody is left to hear the answer. */
  signal?: AbortSignal;
  /** Takes the notifications that come before the answer. */
  notify(notification: JSONRPCMessage): void;
}

const MAX_UNREAD_BYTES = 16 * MiB;

const options = {
  ...SERVER_OPTIONS,
  // Some clients set a level without asking whether they may.
  capabilities: { ...SERVER_OPTIONS.capabilities, logging: {} },
  // Shared, because the SDK would otherwise build one for every request.
  jsonSchemaValidator: new AjvJsonSchemaValidator(),
};

/** A client of a revision up to 2025-11-25. It holds only what cancellation and hints need: no tool depends on it. */
export class Session {
  readonly #toolbox: Tools;
  readonly #watched = new Set<string>();
  readonly #calls = new Set<{ id: unknown; cancel(): void }>();
  #stream: ServerResponse | undefined;
  #missedLists: boolean;

  /** A client that this run of the recorder has not met may hold lists from before a change of policy. */
  constructor(toolbox: Tools, { isStranger = false } = {}) {
    this.#toolbox = toolbox;
    this.#missedLists = isStranger;
  }

  get isActive(): boolean {
    return this.#stream !== undefined || this.#calls.size > 0;
  }

  /** Resolves with the response, or with nothing if the message needs none or is cancelled. */
  async receive(message: JSONRPCMessage, delivery: Delivery): Promise<JSONRPCMessage | undefined> {
    if (!('method' in message)) return undefined;
    if ('id' in message) return this.#serve(message, delivery);
    if (message.method === 'notifications/cancelled') {
      for (const call of this.#calls) if (call.id === message.params?.requestId) call.cancel();
    }
    return undefined;
  }

  /** Sends hints to this stream from now on, and ends any earlier one. */
  listen(stream: ServerResponse): void {
    this.#stream?.end();
    this.#stream = stream;
    finished(stream, () => {
      if (this.#stream === stream) this.#stream = undefined;
    });
    if (this.#missedLists) this.announce({ of: 'lists' });
  }

  announce(change: Change): void {
    if (change.of === 'lists') {
      this.#missedLists = !this.#stream;
      for (const list of ['tools', 'resources', 'prompts']) this.#hint(`notifications/${list}/list_changed`);
    } else if (this.#watched.has(change.uri)) this.#hint('notifications/resources/updated', { uri: change.uri });
  }

  /** Keeps a quiet stream from timing out, and drops one that its client has stopped reading. */
  heartbeat(): void {
    if (this.#stream && this.#stream.writableLength > MAX_UNREAD_BYTES) this.#stream.destroy();
    else this.#stream?.write(':\n\n');
  }

  close(): void {
    for (const call of this.#calls) call.cancel();
    this.#stream?.end();
    this.#stream = undefined;
  }

  #hint(method: string, params?: { uri: string }): void {
    if (this.#stream) sendEvent(this.#stream, { jsonrpc: '2.0', method, params });
  }

  /** A server for each request: closing it is how a call is cancelled, and requests that share an id cannot be confused. */
  async #serve(request: JSONRPCRequest, { caller, signal, notify }: Delivery): Promise<JSONRPCMessage | undefined> {
    const server = new Server(IDENTITY, options);
    server.fallbackRequestHandler = (received, { signal, sendNotification }) =>
      answer(received, { toolbox: this.#toolbox, caller, signal, notify: sendNotification, watched: this.#watched });
    const [near, far] = InMemoryTransport.createLinkedPair();
    const response = new Promise<JSONRPCMessage | undefined>((resolve) => {
      near.onmessage = (message) => ('method' in message ? notify(message) : resolve(message));
      near.onclose = () => resolve(undefined);
    });
    await server.connect(far);
    if (signal?.aborted) return undefined;

    const call = { id: request.id, cancel: () => void server.close() };
    this.#calls.add(call);
    signal?.addEventListener('abort', call.cancel);
    await near.send(request);
    return response.finally(() => this.#calls.delete(call));
  }
}
