import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { AfterlogError } from '../events/errors.js';
import { type Data, isData } from '../events/event.js';
import { KiB } from '../events/limits.js';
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
/** Room for the largest event, so that a follower never gets a shortened one. */
const FOLLOW_PAGE = { count: 2000, maxBytes: 512 * KiB };

/** One WebSocket: any number of pushes, and one follow at a time. */
class Connection {
  readonly #socket: WebSocket;
  readonly #request: FastifyRequest;
  readonly #services: Services;
  #following = new AbortController();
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
      else if (op === 'follow') this.#follow(id, rest).catch((error) => this.#sendError(id, error));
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
    const ack = await pushAs(this.#request, recorder, events, { source, producer: producerOf(producer, seq) });
    if (this.#socket.readyState === this.#socket.OPEN) this.#noteDisconnected ??= recorder.connections.add(source);
    return { seq, ...ack };
  }

  /**
   * A follower is a loop of events_wait with one page in flight: a slow one falls behind and catches up from the
   * store. The first page comes at once, to give it a cursor, and an empty one is its heartbeat.
   */
  async #follow(id: unknown, args: Data): Promise<void> {
    const { toolbox, heartbeatMs } = this.#services;
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    let next: Data = { ...FOLLOW_PAGE, ...args, timeoutMs: 0 };
    try {
      while (!signal.aborted) {
        const page = await toolbox.call(callerOf(this.#request), 'events_wait', next, { signal });
        if (signal.aborted || !isData(page)) return;
        await this.#send({ op: 'events', id, ...page });
        if (page.stopping) return;
        // A page that was only sent is not acknowledged, so the subscription gives way to its filter and the cursor.
        const filter = next.subscription && isData(page.filter) ? page.filter : {};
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
