import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import {
  ErrorCode,
  InitializeRequestSchema,
  type JSONRPCMessage,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  type RequestId,
  type Result,
  SetLevelRequestSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import type { Caller } from '../../tools/toolbox.js';
import type { Change } from './changes.js';
import { instructionsFor } from './instructions.js';
import { CAPABILITIES, dispatch, ProtocolError, type RequestContext, SERVER_INFO, type Tools } from './methods.js';
import { sendEvent } from './transports/event-stream.js';

/** What a transport knows about a message that it received. */
interface MessageContext {
  /** Narrowed to the modules in the request's URL. The session does not hold them, because a restart loses it. */
  toolbox: Tools;
  caller: Caller;
  /** Aborts when the client disconnects. */
  signal?: AbortSignal;
  /** Sends a notification, such as progress, ahead of the response. */
  notify(notification: JSONRPCMessage): void;
}

const MAX_UNREAD_BYTES = 16 * MiB;

function initialize(request: JSONRPCRequest, { toolbox, caller }: RequestContext): Result {
  const requested = InitializeRequestSchema.parse(request).params.protocolVersion;
  return {
    protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.includes(requested) ? requested : LATEST_PROTOCOL_VERSION,
    // Nothing is ever logged, but some clients set a log level without checking for this capability.
    capabilities: { ...CAPABILITIES, logging: {} },
    serverInfo: SERVER_INFO,
    instructions: instructionsFor(toolbox.list(caller)),
  };
}

/** Handles the methods that manage a session, and passes the rest to the methods that all revisions share. */
async function handle(request: JSONRPCRequest, context: RequestContext): Promise<Result> {
  if (request.params?.task) throw new Error(`Server does not support task creation (required for ${request.method})`);
  if (request.method === 'initialize') return initialize(request, context);
  if (request.method === 'logging/setLevel') SetLevelRequestSchema.parse(request);
  else if (request.method !== 'ping') return dispatch(request, context);
  return {};
}

function errorOf(thrown: unknown) {
  const { code, data } = thrown instanceof ProtocolError ? thrown : { code: ErrorCode.InternalError, data: undefined };
  return { code, message: messageOf(thrown), data };
}

/**
 * One client of a revision up to 2025-11-25. A session holds only what cancellation and notifications need, so tool
 * calls keep working when it is lost.
 */
export class Session {
  readonly #subscribedUris = new Set<string>();
  /** A set rather than a map, because a client may use one id for several requests at once. */
  readonly #calls = new Set<{ id: RequestId; cancel(): void }>();
  #stream: ServerResponse | undefined;
  #missedListChange: boolean;

  /** A client that resumes a session from before a restart may have cached lists that the policy has since changed. */
  constructor({ isResumed = false } = {}) {
    this.#missedListChange = isResumed;
  }

  get isActive(): boolean {
    return this.#stream !== undefined || this.#calls.size > 0;
  }

  /** Resolves with the response, or with undefined if the message needs no response or is cancelled. */
  async receive(message: JSONRPCMessage, context: MessageContext): Promise<JSONRPCMessage | undefined> {
    if (!('method' in message)) return undefined;
    if ('id' in message) return this.#respond(message, context);
    if (message.method === 'notifications/cancelled') {
      for (const call of this.#calls) if (call.id === message.params?.requestId) call.cancel();
    }
    return undefined;
  }

  /** Sends change notifications to this stream from now on, and ends the previous stream. */
  listen(stream: ServerResponse): void {
    this.#stream?.end();
    this.#stream = stream;
    finished(stream, () => {
      if (this.#stream === stream) this.#stream = undefined;
    });
    if (this.#missedListChange) this.announce({ of: 'lists' });
  }

  announce(change: Change): void {
    if (change.of === 'lists') {
      this.#missedListChange = !this.#stream;
      for (const list of ['tools', 'resources', 'prompts']) this.#notify(`notifications/${list}/list_changed`);
    } else if (this.#subscribedUris.has(change.uri))
      this.#notify('notifications/resources/updated', { uri: change.uri });
  }

  /** Keeps an idle stream from timing out, and drops the stream if the client has stopped reading it. */
  heartbeat(): void {
    if (this.#stream && this.#stream.writableLength > MAX_UNREAD_BYTES) this.#stream.destroy();
    else this.#stream?.write(':\n\n');
  }

  close(): void {
    for (const call of this.#calls) call.cancel();
    this.#stream?.end();
    this.#stream = undefined;
  }

  #notify(method: string, params?: { uri: string }): void {
    if (this.#stream) sendEvent(this.#stream, { jsonrpc: '2.0', method, params });
  }

  /** Resolves with undefined as soon as the request is cancelled, even if its handler is still running. */
  async #respond(request: JSONRPCRequest, { toolbox, caller, signal, notify }: MessageContext) {
    if (signal?.aborted) return undefined;
    const { id } = request;
    const controller = new AbortController();
    const call = { id, cancel: () => controller.abort() };
    this.#calls.add(call);
    signal?.addEventListener('abort', call.cancel);
    return new Promise<JSONRPCMessage | undefined>((resolve) => {
      controller.signal.addEventListener('abort', () => resolve(undefined));
      handle(request, {
        toolbox,
        caller,
        signal: controller.signal,
        subscribedUris: this.#subscribedUris,
        async notify(notification) {
          if (!controller.signal.aborted) notify({ ...notification, jsonrpc: '2.0' });
        },
      }).then(
        (result) => resolve({ result, jsonrpc: '2.0', id }),
        (thrown) => resolve({ jsonrpc: '2.0', id, error: errorOf(thrown) }),
      );
    }).finally(() => this.#calls.delete(call));
  }
}
