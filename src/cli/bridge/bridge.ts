import { setTimeout } from 'node:timers/promises';
import { ErrorCode, type JSONRPCMessage, type JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { AfterlogError } from '../../common/errors.js';
import { failureOf, interrupted, revisionOf } from '../../server/mcp/messages.js';
import { inform } from '../terminal.js';
import { messagesOf, type RecorderConnection } from './connection.js';
import { isRetryable, withRemainingTimeout } from './retry.js';

const MAX_ATTEMPTS = 3;
const REOPEN_MS = 250;

const isResponse = (message: JSONRPCMessage) => !('method' in message);

function errorResponse(request: JSONRPCRequest, error: AfterlogError): JSONRPCMessage {
  const { id, method } = request;
  const result = { ...failureOf(error), ...(revisionOf(request) && { resultType: 'complete' }) };
  if (method === 'tools/call') return { jsonrpc: '2.0', id, result };
  return { jsonrpc: '2.0', id, error: { code: ErrorCode.InternalError, message: error.message, data: error.toJSON() } };
}

/** Relays one client's messages, of any revision, to the recorder's `/mcp`. It survives recorder restarts. */
export class Bridge {
  readonly #connection: RecorderConnection;
  readonly #write: (message: JSONRPCMessage) => void;
  readonly #calls = new Set<{ id: unknown; cancel: AbortController; done: Promise<void> }>();
  /** Sent again after a restart, because the recorder keeps subscriptions only in memory. */
  readonly #subscriptions = new Map<unknown, JSONRPCRequest>();
  readonly #closing = new AbortController();
  #sessionId: string | undefined;
  #notifications: Promise<void> | undefined;

  constructor(connection: RecorderConnection, write: (message: JSONRPCMessage) => void) {
    this.#connection = connection;
    this.#write = write;
  }

  receive(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    if ('id' in message) this.#begin(message);
    else if (message.method === 'notifications/initialized') this.#notifications ??= this.#followNotifications();
    else if (message.method === 'notifications/cancelled') {
      // Closing the HTTP request cancels a call in every revision.
      for (const { id, cancel } of this.#calls) if (id === message.params?.requestId) cancel.abort();
    }
  }

  /** Resolves once the requests received so far have been answered. */
  async settled(): Promise<void> {
    await Promise.all([...this.#calls].map(({ done }) => done));
  }

  close(): void {
    this.#closing.abort();
    for (const { cancel } of this.#calls) cancel.abort();
  }

  #begin(request: JSONRPCRequest): void {
    const cancel = new AbortController();
    const { signal } = cancel;
    const relayed =
      request.method === 'subscriptions/listen' ? this.#listen(request, signal) : this.#relay(request, signal);
    const done = relayed
      .catch((thrown) => {
        if (signal.aborted) return;
        const error = thrown instanceof AfterlogError ? thrown : interrupted();
        inform(`afterlog: ${error.message}`);
        this.#write(errorResponse(request, error));
      })
      .finally(() => this.#calls.delete(call));
    const call = { id: request.id, cancel, done };
    this.#calls.add(call);
  }

  async #relay(request: JSONRPCRequest, signal: AbortSignal): Promise<void> {
    const receivedAt = performance.now();
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#exchange(request, receivedAt, signal);
      } catch (error) {
        if (error instanceof AfterlogError || signal.aborted || attempt === MAX_ATTEMPTS || !isRetryable(request))
          throw error;
        await setTimeout(REOPEN_MS, undefined, { signal });
      }
    }
  }

  async #exchange(request: JSONRPCRequest, receivedAt: number, signal: AbortSignal): Promise<void> {
    const response = await this.#connection.deliver(() => ({
      message: withRemainingTimeout(request, performance.now() - receivedAt),
      sessionId: this.#sessionId,
      signal,
    }));
    this.#sessionId = response.headers['mcp-session-id']?.toString() ?? this.#sessionId;
    let isAnswered = false;
    for await (const message of messagesOf(response)) {
      isAnswered = isResponse(message);
      if ('result' in message) this.#trackSubscription(request);
      this.#write(isAnswered ? { ...message, id: request.id } : message);
    }
    if (!isAnswered) throw new Error('The reply ended before its answer.');
  }

  #trackSubscription(request: JSONRPCRequest): void {
    if (request.method === 'resources/subscribe') this.#subscriptions.set(request.params?.uri, request);
    if (request.method === 'resources/unsubscribe') this.#subscriptions.delete(request.params?.uri);
  }

  /** Reopens a stream whenever it ends. Never starts a recorder, so a stopped one stays stopped until the next call. */
  async #keepOpen(signal: AbortSignal, read: () => Promise<'finished' | undefined>): Promise<void> {
    while (!signal.aborted && (await read().catch(() => undefined)) !== 'finished') {
      await setTimeout(REOPEN_MS, undefined, { ref: false });
    }
  }

  /** Relays the session's notification stream, which MCP has up to revision 2025-11-25. */
  #followNotifications(): Promise<void> {
    const { signal } = this.#closing;
    return this.#keepOpen(signal, async () => {
      const sessionId = this.#sessionId;
      const stream = sessionId && (await this.#connection.trySend({ sessionId, signal }));
      if (!stream) return;
      const resubscribe = async (message: JSONRPCRequest) =>
        (await this.#connection.trySend({ message, sessionId, signal }))?.resume();
      void Promise.allSettled([...this.#subscriptions.values()].map(resubscribe));
      for await (const message of messagesOf(stream)) this.#write(message);
    });
  }

  /** Relays `subscriptions/listen` (from revision 2026-07-28). The client sees one stream across restarts. */
  #listen(request: JSONRPCRequest, signal: AbortSignal): Promise<void> {
    let isAcknowledged = false;
    return this.#keepOpen(signal, async () => {
      const stream = await this.#connection.trySend({ message: request, signal });
      for await (const message of stream ? messagesOf(stream) : []) {
        const isAcknowledgement = 'method' in message && message.method === 'notifications/subscriptions/acknowledged';
        const isShutdownResponse = isResponse(message) && !this.#connection.isUp;
        if (isShutdownResponse || (isAcknowledgement && isAcknowledged)) continue;
        isAcknowledged ||= isAcknowledgement;
        this.#write(message);
        if (isResponse(message)) return 'finished';
      }
    });
  }
}
