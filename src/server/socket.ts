import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { WebSocket } from 'ws';
import { SerialQueue } from '../common/async.js';
import { AfterlogError } from '../common/errors.js';
import { KiB } from '../common/limits.js';
import type { Ack, ProducerSequence } from '../events/commit/batch.js';
import { type Data, isData } from '../events/event.js';
import type { Recorder } from '../recorder/recorder.js';
import type { Toolbox } from '../tools/toolbox.js';
import { parseBody, textOf } from './body.js';
import { callerOf } from './guard.js';
import { producerOf, pushAs, sourceOf } from './intake.js';
import { isLarge, type LargeBodies } from './large-bodies.js';

interface Services {
  recorder: Recorder;
  toolbox: Toolbox;
  largeBodies: LargeBodies;
  heartbeatMs: number;
}

/** Above this limit the socket is paused, so TCP slows a producer that outruns the store or does not read replies. */
const MAX_UNANSWERED_BYTES = 4096 * KiB;
const MESSAGE_OVERHEAD_BYTES = KiB;
const PRODUCERS_REMEMBERED = 256;
/** A page has room for the largest event, so that a follower never receives a shortened event. */
const FOLLOW_PAGE = { count: 2000, maxBytes: 512 * KiB };

/** One WebSocket: any number of pushes, and one follow at a time. */
class SocketConnection {
  readonly #socket: WebSocket;
  readonly #request: FastifyRequest;
  readonly #services: Services;
  #following = new AbortController();
  readonly #follows = new SerialQueue();
  /** Each producer's first push on this connection. `accepted` rejects if that batch still has to be retried. */
  readonly #firstPushes = new LRUCache<string, { seq: number; accepted: Promise<unknown> }>({
    max: PRODUCERS_REMEMBERED,
  });
  #unansweredBytes = 0;
  /** Settles once the latest large message is handled. */
  #largeMessage: Promise<void> | undefined;
  #noteDisconnected: (() => void) | undefined;

  constructor(socket: WebSocket, request: FastifyRequest, services: Services) {
    this.#socket = socket;
    this.#request = request;
    this.#services = services;
    const stopHeartbeat = this.#startHeartbeat();
    socket.on('message', (bytes: Buffer) => void this.#receive(bytes));
    socket.on('close', () => {
      stopHeartbeat();
      this.#following.abort();
      this.#noteDisconnected?.();
    });
  }

  #startHeartbeat(): () => void {
    let missed = 0;
    const resetMissed = () => {
      missed = 0;
    };
    this.#socket.on('pong', resetMissed).on('message', resetMissed);
    const timer = setInterval(
      () => (++missed > 3 ? this.#socket.terminate() : this.#socket.ping()),
      this.#services.heartbeatMs,
    );
    return () => clearInterval(timer);
  }

  /** Resolves once the message has left this process, or the socket has closed. */
  #send(message: object): Promise<unknown> {
    return new Promise((resolve) => this.#socket.send(JSON.stringify(message), resolve));
  }

  #sendError(id: unknown, error: unknown): Promise<unknown> {
    return this.#send({ op: 'error', id, error: AfterlogError.from(error) });
  }

  async #receive(bytes: Buffer): Promise<void> {
    const weight = bytes.length + MESSAGE_OVERHEAD_BYTES;
    this.#unansweredBytes += weight;
    if (this.#unansweredBytes > MAX_UNANSWERED_BYTES) this.#socket.pause();
    let id: unknown;
    try {
      // The answer is sent after the turn, so that a client that does not read holds up no other.
      const { op, ack, args } = await this.#inOrder(bytes, async () => {
        const message = parseBody(textOf(bytes));
        const { op, id: given, ...args } = isData(message) ? message : { op: undefined, id: undefined };
        id = typeof given === 'object' ? undefined : given;
        return op === 'push' ? { op, ack: await this.#push(args), args: {} } : { op, args };
      });
      if (ack) await this.#send({ op: 'ack', id, ...ack });
      else if (op === 'follow') await this.#replaceFollow(id, args);
      else if (op === 'unfollow') this.#following.abort();
      else
        throw new AfterlogError('invalid_body', 'A message is a JSON object whose "op" is push, follow or unfollow.');
    } catch (error) {
      await this.#sendError(id, error);
    }
    this.#unansweredBytes -= weight;
    if (this.#unansweredBytes <= MAX_UNANSWERED_BYTES) this.#socket.resume();
  }

  /** A large message waits for its turn among all large bodies, and the messages after it wait for it. */
  #inOrder<Result>({ length }: Buffer, handle: () => Promise<Result>): Promise<Result> {
    const start = () => (isLarge(length) ? this.#services.largeBodies.inTurn(handle) : handle());
    const result = this.#largeMessage?.then(start) ?? start();
    if (!isLarge(length)) return result;
    const forget = () => {
      if (this.#largeMessage === handled) this.#largeMessage = undefined;
    };
    const handled = result.then(forget, forget);
    this.#largeMessage = handled;
    return result;
  }

  async #push({ events, producer, seq }: Data): Promise<object> {
    if (!Array.isArray(events)) throw new AfterlogError('invalid_body', 'A push needs "events", a list.');
    const { recorder } = this.#services;
    const source = sourceOf(this.#request, 'ws');
    const options = { source, producer: producerOf(producer, seq) };
    const ack = await this.#afterFirstBatch(options.producer, () => pushAs(this.#request, recorder, events, options));
    if (this.#socket.readyState === this.#socket.OPEN) this.#noteDisconnected ??= recorder.connections.add(source);
    return { seq, ...ack };
  }

  /**
   * Holds a producer's later batches until its first batch is accepted. The recorder accepts any sequence number as a
   * producer's first, so if a later batch overtook a failed first batch, the retry would be dropped as a duplicate.
   */
  async #afterFirstBatch(producer: ProducerSequence | undefined, push: () => Promise<Ack>): Promise<Ack> {
    if (!producer) return push();
    const first = this.#firstPushes.get(producer.name);
    if (first && producer.seq > first.seq) return first.accepted.then(push);
    const pushed = push();
    const accepted = pushed.catch((error) => {
      if (AfterlogError.from(error).retryable) throw error;
    });
    this.#firstPushes.set(producer.name, { seq: producer.seq, accepted });
    await accepted;
    return pushed;
  }

  /** Waits until the previous follow's page is sent, so that a client that never reads cannot pile up pages. */
  async #replaceFollow(id: unknown, args: Data): Promise<void> {
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const earlier = this.#follows.idle;
    void this.#follows.run(() => this.#follow(id, args, signal).catch((error) => this.#sendError(id, error)));
    await earlier;
  }

  /**
   * Calls events_wait in a loop with one page in flight, so a slow client falls behind and catches up from the store.
   * The first page is sent immediately to give the client a cursor, and empty pages serve as heartbeats.
   */
  async #follow(id: unknown, args: Data, signal: AbortSignal): Promise<void> {
    const { toolbox, heartbeatMs } = this.#services;
    let next: Data = { ...FOLLOW_PAGE, ...args, maxBytes: FOLLOW_PAGE.maxBytes, timeoutMs: 0 };
    try {
      while (!signal.aborted) {
        const page = await toolbox.call(callerOf(this.#request), 'events_wait', next, { signal });
        if (signal.aborted || !isData(page)) return;
        // The token may have been revoked during the wait.
        callerOf(this.#request);
        await this.#send({ op: 'events', id, ...page });
        if (page.stopping) return;
        // Continue with the filter as resolved in the result. That turns an age such as `5m` into a fixed time, and
        // replaces the subscription, whose position a follow must not move.
        const filter = isData(page.filter) ? page.filter : {};
        next = { ...next, ...filter, subscription: undefined, afterId: page.lastId, timeoutMs: heartbeatMs };
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}

export function socketRoute(app: FastifyInstance, services: Services): void {
  app.get('/v1/ws', { websocket: true, config: { access: 'intake' } }, (socket, request) => {
    new SocketConnection(socket, request, services);
  });
}
