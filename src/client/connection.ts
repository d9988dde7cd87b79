import { AfterlogError, isErrorCode, messageOf } from '../common/errors.js';
import { stringifyJson } from '../common/json.js';
import { isData } from '../events/event.js';

export interface ConnectionOptions {
  /** By default, `http://127.0.0.1:18778`. */
  url?: string;
  token?: string;
  /** How long to keep retrying while the recorder is unreachable or busy. By default, for ever. */
  retryForMs?: number;
}

interface PostRequest {
  body: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 2000;
/** Longer than the longest wait, so a connection that is silent for this long is dead. */
const ANSWER_TIMEOUT_MS = 60_000;

/** Reads the body of a failed response. */
export function errorOf(body: unknown, status: number): AfterlogError {
  const { code, message } = isData(body) && isData(body.error) ? body.error : { code: undefined, message: undefined };
  if (isErrorCode(code)) return new AfterlogError(code, String(message));
  return new AfterlogError(status >= 500 ? 'unavailable' : 'internal', `The recorder answered with status ${status}.`);
}

/** Calls a recorder over HTTP. It needs nothing but `fetch`. */
export class Connection {
  readonly #options: { url: string; token?: string; retryForMs: number };

  constructor({
    url = 'http://127.0.0.1:18778',
    token,
    retryForMs = Number.POSITIVE_INFINITY,
  }: ConnectionOptions = {}) {
    this.#options = { url: new URL(url).href.replace(/\/$/, ''), token, retryForMs };
  }

  /** Calls a tool, once. The result is not checked against `Result`. */
  call<Result = Record<string, unknown>>(tool: string, args: object = {}, signal?: AbortSignal): Promise<Result> {
    return this.post(`/v1/tools/${encodeURIComponent(tool)}`, { body: stringifyJson(args), signal });
  }

  async post<Result>(path: string, { body, headers, signal }: PostRequest): Promise<Result> {
    const { url, token } = this.#options;
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, ANSWER_TIMEOUT_MS);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const response = await fetch(url + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body,
        signal: attempt.signal,
      });
      const result: Result = JSON.parse(await response.text());
      if (!response.ok) throw errorOf(result, response.status);
      return result;
    } catch (error) {
      if (error instanceof AfterlogError) throw error;
      if (signal?.aborted) throw new AfterlogError('cancelled', 'The call was cancelled.');
      throw new AfterlogError('unavailable', `No recorder answers at ${url}: ${messageOf(error)}.`, { cause: error });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Repeats `attempt`, which must be safe to repeat, while it fails with a retryable error. */
  async retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const giveUpAt = Date.now() + this.#options.retryForMs;
    for (let pauseMs = FIRST_RETRY_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_RETRY_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof AfterlogError && error.retryable) || Date.now() >= giveUpAt) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)));
    }
  }
}
