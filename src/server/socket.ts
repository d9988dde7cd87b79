import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { WebSocket } from 'ws';
import { AfterlogError } from '../common/errors.js';
import { KiB } from '../common/limits.js';
import type { Ack, ProducerSequence } from '../events/commit/batch.js';
import { type Data, isData } from '../events/event.js';
import type { Recorder } from '../recorder/recorder.js';
import type { Toolbox } from '../tools/toolbox.js';
import { parseJson, textOf } from './body.js';
import { callerOf } from './guard.js';
import { producerOf, pushAs, sourceOf } from './intake.js';

interface Services {
  recorder: Recorder;
  toolbox: Toolbox;
  heartbeatMs: number;
}

/** Past this the socket is not read, so TCP slows down a producer that outruns the store or ignores its replies. */
const MAX_UNANSWERED_BYTES = 4096 * KiB;
const MESSAGE_OVERHEAD_BYTES = KiB;
const PRODUCERS_REMEMBERED = 256;
/** Room for the largest event, so that a follower never gets a shortened one. */
const FOLLOW_PAGE = { count: 2000, maxBytes: 512 * KiB };

/** One WebSocket: any number of pushes, and one follow at a time. */
class Connection {
  readonly #socket: WebSocket;
  readonly #request: FastifyRequest;
  readonly #services: Services;
  #following = new AbortController();
  /** Settles once the last follow has no page in flight. */
  #followed: Promise<unknown> = Promise.resolve();
  /** Each producer's first push on this connection, which fails for as long as its batch has not been taken. */
  readonly #openings = new LRUCache<string, { seq: number; taken: Promise<unknown> }>({ max: PRODUCERS_REMEMBERED });
  #unansweredBytes = 0;
  #noteDisconnected: (() => void) | undefined;

  constructor(socket: WebSocket, request: FastifyRequest, services: Services) {
    this.#socket = socket;
    this.#request = request;
    this.#services = services;
    const stopPinging = this.#pingUntilDead();
    socket.on('message', (bytes: Buffer) => void this.#receive(bytes));
    socket.on('close', () => {
      stopPinging();
      this.#following.abort();
      this.#noteDisconnected?.();
    });
  }

  #pingUntilDead(): () => void {
    let missed = 0;
    const heard = () => {
      missed = 0;
    };
    this.#socket.on('pong', heard).on('message', heard);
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
      const message = parseJson(textOf(bytes));
      const { op, id: given, ...rest } = isData(message) ? message : { op: undefined, id: undefined };
      id = typeof given === 'object' ? undefined : given;
      if (op === 'push') await this.#send({ op: 'ack', id, ...(await this.#push(rest)) });
      else if (op === 'follow') await this.#replaceFollow(id, rest);
      else if (op === 'unfollow') this.#following.abort();
      else
        throw new AfterlogError('invalid_body', 'A message is a JSON object whose "op" is push, follow or unfollow.');
    } catch (error) {
      await this.#sendError(id, error);
    }
    this.#unansweredBytes -= weight;
    if (this.#unansweredBytes <= MAX_UNANSWERED_BYTES) this.#socket.resume();
  }

  async #push({ events, producer, seq }: Data): Promise<object> {
    if (!Array.isArray(events)) throw new AfterlogError('invalid_body', 'A push needs "events", a list.');
    const { recorder } = this.#services;
    const source = sourceOf(this.#request, 'ws');
    const options = { source, producer: producerOf(producer, seq) };
    const ack = await this.#inTurn(options.producer, () => pushAs(this.#request, recorder, events, options));
    if (this.#socket.readyState === this.#socket.OPEN) this.#noteDisconnected ??= recorder.connections.add(source);
    return { seq, ...ack };
  }

  /**
   * The recorder takes any number as a producer's first. If a later batch overtook a first one that was refused, the
   * retry of that one would pass for a duplicate.
   */
  async #inTurn(producer: ProducerSequence | undefined, push: () => Promise<Ack>): Promise<Ack> {
    if (!producer) return push();
    const opening = this.#openings.get(producer.name);
    if (opening && producer.seq > opening.seq) return opening.taken.then(push);
    const pushed = push();
    const taken = pushed.catch((error) => {
      if (AfterlogError.from(error).retryable) throw error;
    });
    this.#openings.set(producer.name, { seq: producer.seq, taken });
    await taken;
    return pushed;
  }

  /** Waits for the earlier follow's page to leave, or a client that follows again and never reads would pile them up. */
  async #replaceFollow(id: unknown, args: Data): Promise<void> {
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const earlier = this.#followed;
    this.#followed = earlier.then(() => this.#follow(id, args, signal)).catch((error) => this.#sendError(id, error));
    await earlier;
  }

  /**
   * A follower is a loop of events_wait with one page in flight: a slow one falls behind and catches up from the
   * store. The first page comes at once, to give it a cursor, and an empty one is its heartbeat.
   */
  async #follow(id: unknown, args: Data, signal: AbortSignal): Promise<void> {
    const { toolbox, heartbeatMs } = this.#services;
    let next: Data = { ...FOLLOW_PAGE, ...args, maxBytes: FOLLOW_PAGE.maxBytes, timeoutMs: 0 };
    try {
      while (!signal.aborted) {
        const page = await toolbox.call(callerOf(this.#request), 'events_wait', next, { signal });
        if (signal.aborted || !isData(page)) return;
        await this.#send({ op: 'events', id, ...page });
        if (page.stopping) return;
        // The filter as applied fixes an age such as `5m`, and stands in for a subscription, which must not be acknowledged.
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
    new Connection(socket, request, services);
  });
}
