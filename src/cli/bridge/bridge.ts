import { setTimeout } from 'node:timers/promises';
import { ErrorCode, type JSONRPCMessage, type JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { AfterlogError } from '../../common/errors.js';
import { revisionOf } from '../../server/mcp/revision.js';
import { failureOf, interrupted } from '../../server/mcp/tools.js';
import { inform } from '../terminal.js';
import { messagesOf } from './exchange.js';
import type { Link } from './link.js';
import { delayedBy, isRepeatable } from './repeat.js';

const MAX_ATTEMPTS = 3;
const REOPEN_MS = 250;

const isResponse = (message: JSONRPCMessage) => !('method' in message);

function refusal(request: JSONRPCRequest, error: AfterlogError): JSONRPCMessage {
  const { id, method } = request;
  const result = { ...failureOf(error), ...(revisionOf(request) && { resultType: 'complete' }) };
  if (method === 'tools/call') return { jsonrpc: '2.0', id, result };
  return { jsonrpc: '2.0', id, error: { code: ErrorCode.InternalError, message: error.message, data: error.toJSON() } };
}

/** Relays one client's messages, of any revision, to the recorder's `/mcp`. It outlasts the recorder's restarts. */
export class Bridge {
  readonly #link: Link;
  readonly #write: (message: JSONRPCMessage) => void;
  readonly #calls = new Set<{ id: unknown; cancel: AbortController; done: Promise<void> }>();
  /** Sent again to each new run of the recorder, which has forgotten them. */
  readonly #subscriptions = new Map<unknown, JSONRPCRequest>();
  readonly #closing = new AbortController();
  #sessionId: string | undefined;
  #hints: Promise<void> | undefined;

  constructor(link: Link, write: (message: JSONRPCMessage) => void) {
    this.#link = link;
    this.#write = write;
  }

  receive(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    if ('id' in message) this.#begin(message);
    else if (message.method === 'notifications/initialized') this.#hints ??= this.#followHints();
    else if (message.method === 'notifications/cancelled') {
      // Hanging up cancels a call in every revision.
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
        this.#write(refusal(request, error));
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
        if (error instanceof AfterlogError || signal.aborted || attempt === MAX_ATTEMPTS || !isRepeatable(request))
          throw error;
        await setTimeout(REOPEN_MS, undefined, { signal });
      }
    }
  }

  async #exchange(request: JSONRPCRequest, receivedAt: number, signal: AbortSignal): Promise<void> {
    const response = await this.#link.deliver(() => ({
      message: delayedBy(request, performance.now() - receivedAt),
      sessionId: this.#sessionId,
      signal,
    }));
    this.#sessionId = response.headers['mcp-session-id']?.toString() ?? this.#sessionId;
    let isAnswered = false;
    for await (const message of messagesOf(response)) {
      isAnswered = isResponse(message);
      if ('result' in message) this.#remember(request);
      this.#write(isAnswered ? { ...message, id: request.id } : message);
    }
    if (!isAnswered) throw new Error('The reply ended before its answer.');
  }

  #remember(request: JSONRPCRequest): void {
    if (request.method === 'resources/subscribe') this.#subscriptions.set(request.params?.uri, request);
    if (request.method === 'resources/unsubscribe') this.#subscriptions.delete(request.params?.uri);
  }

  /** Reopens a stream whenever it ends. It starts no recorder: one that its owner has stopped stays so until a call comes. */
  async #keepOpen(signal: AbortSignal, read: () => Promise<'finished' | undefined>): Promise<void> {
    while (!signal.aborted && (await read().catch(() => undefined)) !== 'finished') {
      await setTimeout(REOPEN_MS, undefined, { ref: false });
    }
  }

  /** The session's stream, up to 2025-11-25. */
  #followHints(): Promise<void> {
    const { signal } = this.#closing;
    return this.#keepOpen(signal, async () => {
      const sessionId = this.#sessionId;
      const stream = sessionId && (await this.#link.attempt({ sessionId, signal }));
      if (!stream) return;
      const resubscribe = async (message: JSONRPCRequest) =>
        (await this.#link.attempt({ message, sessionId, signal }))?.resume();
      void Promise.allSettled([...this.#subscriptions.values()].map(resubscribe));
      for await (const message of messagesOf(stream)) this.#write(message);
    });
  }

  /** Its counterpart from 2026-07-28. The client sees one stream, however often the recorder restarts. */
  #listen(request: JSONRPCRequest, signal: AbortSignal): Promise<void> {
    let isAcknowledged = false;
    return this.#keepOpen(signal, async () => {
      const stream = await this.#link.attempt({ message: request, signal });
      for await (const message of stream ? messagesOf(stream) : []) {
        const isAcknowledgement = 'method' in message && message.method === 'notifications/subscriptions/acknowledged';
        const isFarewell = isResponse(message) && !this.#link.isUp;
        if (isFarewell || (isAcknowledgement && isAcknowledged)) continue;
        isAcknowledged ||= isAcknowledgement;
        this.#write(message);
        if (isResponse(message)) return 'finished';
      }
    });
  }
}
