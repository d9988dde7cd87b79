import { once } from 'node:events';
import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { AfterlogError, messageOf } from '../common/errors.js';
import { errorOf } from './connection.js';

// The command line's transport. It uses node:http, because Node's `fetch` gives up after five silent minutes, which an
// import, a backup or an MCP stream can exceed. index.ts must not import this file: `afterlog/client` needs only `fetch`.

export interface HttpRequest {
  token?: string;
  headers?: OutgoingHttpHeaders;
  /** A request with a body is a POST, and one without is a GET. */
  body?: string | AsyncIterable<Buffer>;
  signal?: AbortSignal;
}

/** Resolves when the response begins, whatever its status. Network errors are thrown as Node reports them. */
export async function sendRequest(
  url: string,
  { token, headers, body, signal }: HttpRequest,
): Promise<IncomingMessage> {
  const outgoing = request(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    signal,
  }).on('error', () => {});
  if (typeof body !== 'object') outgoing.end(body);
  else {
    Readable.from(body)
      .on('error', (error) => outgoing.destroy(error))
      .pipe(outgoing);
  }
  const response: IncomingMessage = (await once(outgoing, 'response'))[0];
  // The recorder may answer with an error before the whole body is sent. The upload then stops.
  return response.once('close', () => outgoing.writableEnded || outgoing.destroy());
}

/** Yields the body of a successful response. Every failure is thrown as an `AfterlogError`. */
export async function* requestBytes(url: string, options: HttpRequest): AsyncIterable<Buffer> {
  try {
    const response = await sendRequest(url, options);
    if (response.statusCode !== 200) throw errorOf(JSON.parse(await text(response)), response.statusCode ?? 500);
    yield* response;
  } catch (error) {
    if (error instanceof AfterlogError) throw error;
    const { origin } = new URL(url);
    throw new AfterlogError('unavailable', `The recorder at ${origin} stopped answering: ${messageOf(error)}.`);
  }
}
