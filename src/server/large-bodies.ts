import { type Readable, Transform } from 'node:stream';
import type { FastifyReply, FastifyRequest, preParsingHookHandler } from 'fastify';
import { SerialQueue } from '../common/async.js';
import { AfterlogError } from '../common/errors.js';
import { LIMITS, MiB } from '../common/limits.js';
import { collectLargeGarbage } from '../common/memory.js';

const LARGE_BYTES = MiB;
const MAX_HELD_BYTES = 8 * LIMITS.requestBytes;
/** The most that gzip can expand its input. */
const MAX_GZIP_EXPANSION = 1032;

export const isLarge = (bytes: number) => bytes > LARGE_BYTES;

function mayBeLarge({ body, headers }: FastifyRequest): boolean {
  return Buffer.isBuffer(body) && isLarge(body.length * (headers['content-encoding'] ? MAX_GZIP_EXPANSION : 1));
}

/**
 * Bounds the memory of large pushes. As events, a body can take forty times its size, so large bodies wait as bytes and
 * are parsed and stored one at a time. Small ones never wait here.
 */
export class LargeBodies {
  readonly #queue = new SerialQueue();
  readonly #storeCaughtUp: () => Promise<void>;
  #heldBytes = 0;

  constructor(storeCaughtUp: () => Promise<void>) {
    this.#storeCaughtUp = storeCaughtUp;
  }

  /** Counts a body as it arrives, until it is answered. The stream fails with `busy` if too much is held already. */
  #receive({ headers }: FastifyRequest, reply: FastifyReply, body: Readable): Readable {
    if (!headers['transfer-encoding'] && !isLarge(Number(headers['content-length']))) return body;
    let bytes = 0;
    const counted = new Transform({
      transform: (piece: Buffer, _encoding, done) => {
        bytes += piece.length;
        this.#heldBytes += piece.length;
        if (!isLarge(bytes) || this.#heldBytes <= MAX_HELD_BYTES) return done(null, piece);
        done(new AfterlogError('busy', 'Too many large requests are waiting. Nothing was stored: send it again soon.'));
      },
    });
    reply.raw.once('close', () => {
      this.#heldBytes -= bytes;
      // The rest of a refused body is discarded, or it would block the connection.
      body.unpipe(counted).resume();
      counted.destroy();
    });
    return body.pipe(counted.on('error', () => {}));
  }

  /** Runs `store`, which parses and pushes a large body, once the ones before it are stored and sealed. */
  inTurn<Result>(store: () => Promise<Result>): Promise<Result> {
    return this.#queue.run(() => this.#storeCaughtUp().then(collectLargeGarbage).then(store));
  }

  /** The options of a route that pushes its body. */
  route(handler: (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>) {
    const preParsing: preParsingHookHandler = (request, reply, body, done) =>
      done(null, this.#receive(request, reply, body));
    return {
      config: { access: 'intake' } as const,
      preParsing,
      handler: (request: FastifyRequest, reply: FastifyReply) =>
        mayBeLarge(request) ? this.inTurn(() => handler(request, reply)) : handler(request, reply),
    };
  }
}
