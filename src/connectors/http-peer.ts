import { LIMITS, MiB } from '../events/limits.js';
import { answerWithin, causeOf, sourceFailure } from './peer.js';

export interface Reply {
  status: number;
  /** Undefined unless the body is JSON within the size limit. */
  json: unknown;
}

export const UNREADABLE_REPLY = `is not JSON of at most ${LIMITS.requestBytes / MiB} MiB`;

async function jsonOf({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.requestBytes) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}

interface Options {
  url: string;
  cookieName: string;
  /** Names the source at the start of a sentence. */
  who: string;
  /** What to try if nothing answers. */
  remedy: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** A web server that keeps a session in one cookie. Redirects are not followed, so the cookie goes nowhere else. */
export class HttpPeer {
  /** Ends in a slash, so that paths are relative to a route prefix. */
  readonly base: URL;
  cookie: string | undefined;
  readonly #options: Options;

  constructor(options: Options) {
    this.base = new URL(options.url.replace(/\/?$/, '/'));
    this.#options = options;
  }

  /** A GET, or with a body a POST. Throws only if there is no whole answer. */
  async request(path: string, body?: unknown): Promise<Reply> {
    const { who, timeoutMs, signal } = this.#options;
    signal.throwIfAborted();
    // A signal of its own, since `fetch` leaves a listener on the one that it is given.
    const done = new AbortController();
    signal.addEventListener('abort', () => done.abort(), { signal: done.signal });
    try {
      return await answerWithin(timeoutMs, who, this.#exchange(path, body, done.signal));
    } finally {
      done.abort();
    }
  }

  async #exchange(path: string, body: unknown, signal: AbortSignal): Promise<Reply> {
    const { cookieName, who, remedy, url } = this.#options;
    const headers = new Headers(this.cookie ? { cookie: `${cookieName}=${this.cookie}` } : {});
    if (body) headers.set('content-type', 'application/json');
    try {
      const content = body ? { method: 'POST', body: JSON.stringify(body) } : {};
      const response = await fetch(new URL(path, this.base), { ...content, headers, redirect: 'manual', signal });
      const set = response.headers.getSetCookie().findLast((cookie) => cookie.startsWith(`${cookieName}=`));
      this.cookie = set?.slice(cookieName.length + 1).split(';')[0] ?? this.cookie;
      return { status: response.status, json: await jsonOf(response) };
    } catch (error) {
      throw sourceFailure(`${who} cannot be reached at ${url}: ${causeOf(error)}. ${remedy}`, error);
    }
  }
}
