import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { errorOf } from '../../client/connection.js';
import { sendRequest } from '../../client/node-http.js';
import { revisionOf } from '../../server/mcp/revision.js';
import type { Endpoint } from './locator.js';

export interface McpRequest {
  /** Without a message, the request is a GET of the session's stream. */
  message?: JSONRPCRequest;
  sessionId?: string;
  signal: AbortSignal;
}

const asHeader = (value: string) =>
  /^[!-<>-~]+$/.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;

/** Over HTTP, a request that names its revision must repeat it, its method and its target in headers. */
function revisionHeaders(message: JSONRPCRequest): OutgoingHttpHeaders {
  const revision = revisionOf(message);
  if (revision === undefined) return {};
  const subject = message.params?.name ?? message.params?.uri;
  return {
    'mcp-protocol-version': asHeader(revision),
    'mcp-method': asHeader(message.method),
    ...(typeof subject === 'string' && { 'mcp-name': asHeader(subject) }),
  };
}

export function send({ url, token }: Endpoint, { message, sessionId, signal }: McpRequest): Promise<IncomingMessage> {
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    ...(sessionId && { 'mcp-session-id': sessionId }),
    ...(message && revisionHeaders(message)),
  };
  return sendRequest(`${url}/mcp`, { token, headers, body: message && JSON.stringify(message), signal });
}

/** The recorder writes each message of a stream on one line. An error that is not JSON-RPC is thrown. */
export async function* messagesOf(response: IncomingMessage): AsyncIterable<JSONRPCMessage> {
  if (response.headers['content-type'] === 'text/event-stream') {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
    }
    return;
  }
  const body = await text(response);
  if (response.statusCode === 202) return;
  const message = JSON.parse(body);
  if (!message.jsonrpc) throw errorOf(message, response.statusCode ?? 500);
  yield message;
}
