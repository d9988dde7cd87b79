import { parseJson } from '../../common/json.js';
import { answerWithin, causeOf, fetchWhole, REPLY_LIMIT_TEXT, sourceFailure } from './peer.js';

export interface Reply {
  status: number;
  /** Empty if the body is past the size limit. */
  text: string;
  /** Undefined unless the body is JSON within the size limit. */
  json: unknown;
}

export const UNREADABLE_REPLY = `is not JSON of at most ${REPLY_LIMIT_TEXT}`;

function jsonOf(text: string): unknown {
  try {
    return parseJson(text);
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

/** A client for a server with one session cookie. It follows no redirects, so the cookie reaches no other host. */
export class HttpPeer {
  /** Ends in a slash, so that paths are relative to a route prefix. */
  readonly base: URL;
  cookie: string | undefined;
  readonly #options: Options;

  constructor(options: Options) {
    this.base = new URL(options.url.replace(/\/?$/, '/'));
    this.#options = options;
  }

  /** Sends a GET, or a POST if there is a body. Throws only if no complete response arrives, whatever its status. */
  request(path: string, body?: unknown): Promise<Reply> {
    const { who, timeoutMs } = this.#options;
    return answerWithin(timeoutMs, who, this.#exchange(path, body));
  }

  async #exchange(path: string, body: unknown): Promise<Reply> {
    const { cookieName, who, remedy, url, signal } = this.#options;
    const headers = new Headers(this.cookie ? { cookie: `${cookieName}=${this.cookie}` } : {});
    if (body) {
      headers.set('content-type', 'application/json');
      // Foundry 14 refuses a POST without the origin that a browser would send.
      headers.set('origin', this.base.origin);
    }
    try {
      const content = body ? { method: 'POST', body: JSON.stringify(body) } : {};
      const { response, body: reply } = await fetchWhole(new URL(path, this.base), { ...content, headers }, signal);
      const set = response.headers.getSetCookie().findLast((cookie) => cookie.startsWith(`${cookieName}=`));
      this.cookie = set?.slice(cookieName.length + 1).split(';')[0] ?? this.cookie;
      const text = reply?.toString() ?? '';
      return { status: response.status, text, json: jsonOf(text) };
    } catch (error) {
      throw sourceFailure(`${who} cannot be reached at ${url}: ${causeOf(error)}. ${remedy}`, error);
    }
  }
}
