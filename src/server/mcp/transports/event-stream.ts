import type { ServerResponse } from 'node:http';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';

/** The SDK's client tries twice to reopen a stream, so this delay also limits how long a restart may take. */
const RETRY_MS = 2000;

export function beginStream(response: ServerResponse): void {
  if (response.headersSent) return;
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache, no-transform' });
  response.write(`retry: ${RETRY_MS}\n\n`);
}

export function sendEvent(response: ServerResponse, message: JSONRPCMessage, eventId?: string): void {
  if (response.writableEnded) return;
  beginStream(response);
  response.write(`event: message\n${eventId ? `id: ${eventId}\n` : ''}data: ${JSON.stringify(message)}\n\n`);
}
