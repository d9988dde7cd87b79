import { randomUUID } from 'node:crypto';
import {
  ErrorCode,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  RequestIdSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { quote } from '../../../common/errors.js';
import { isName } from '../../../events/validate.js';
import { disconnection } from '../../body.js';
import { callerOf } from '../../guard.js';
import { failureOf, interrupted } from '../messages.js';
import type { Tools } from '../methods.js';
import type { Sessions } from '../sessions.js';
import { beginStream, sendEvent } from './event-stream.js';

// Streamable HTTP for revisions up to 2025-11-25. The SDK's transport does not suit long polling: with sessions, it
// rejects clients from before a restart and does not notice disconnections; without sessions, it cannot cancel calls.

const SESSION_HEADER = 'mcp-session-id';
const MAX_BATCH = 100;

const batch = z.array(JSONRPCMessageSchema).min(1).max(MAX_BATCH);

export function sendError(reply: FastifyReply, status: number, code: number, message: string): FastifyReply {
  return reply.code(status).send({ jsonrpc: '2.0', id: null, error: { code, message } });
}

/**
 * An SSE event id starts with the request id, so that even a restarted recorder can tell which call a client lost. The
 * rest is random, because MCP requires every event of a session to have an id of its own.
 */
const eventIdOf = (message: JSONRPCMessage) =>
  'id' in message ? `${Buffer.from(JSON.stringify(message.id)).toString('base64url')}.${randomUUID()}` : undefined;

function requestIdIn(eventId: unknown) {
  const [encoded = ''] = String(eventId).split('.');
  try {
    return RequestIdSchema.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()));
  } catch {
    return undefined;
  }
}

/** Responds with plain JSON unless there is progress to report: clients notice a broken JSON response sooner. */
export async function post(
  sessions: Sessions,
  toolbox: Tools,
  request: FastifyRequest,
  reply: FastifyReply,
  body: unknown,
) {
  const { data: messages } = batch.safeParse([body].flat());
  const refuse = (message: string) => sendError(reply, 400, ErrorCode.InvalidRequest, message);
  if (!messages) return refuse(`Send one JSON-RPC message, or a list of at most ${MAX_BATCH}.`);
  const isInitialize = messages.some((message) => 'method' in message && message.method === 'initialize');
  const revision = request.headers['mcp-protocol-version'];
  if (!isInitialize && revision !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(String(revision))) {
    return refuse(`Revision ${quote(revision)} is not supported. Use the one that initialize returned.`);
  }

  const opened = isInitialize ? sessions.open() : undefined;
  const session = opened?.session ?? sessions.resume(request.headers[SESSION_HEADER]);
  const [caller, signal] = [callerOf(request), disconnection(reply)];
  const { raw } = reply.hijack();
  if (opened) raw.setHeader(SESSION_HEADER, opened.id);
  const received = messages.map((message) =>
    session.receive(message, { toolbox, caller, signal, notify: (note) => sendEvent(raw, note, eventIdOf(message)) }),
  );
  const responses = (await Promise.all(received)).filter((response) => response !== undefined);
  const answer = Array.isArray(body) ? responses : responses[0];

  if (raw.headersSent) {
    for (const response of responses) sendEvent(raw, response);
    raw.end();
  } else if (responses.length === 0) raw.writeHead(202).end();
  else raw.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  return reply;
}

/** Opens a session's notification stream. A client that resumes a call's stream is told that the call failed. */
export function get(sessions: Sessions, { headers }: FastifyRequest, reply: FastifyReply): FastifyReply {
  const lostCall = requestIdIn(headers['last-event-id']);
  if (lostCall !== undefined) {
    const { raw } = reply.hijack();
    sendEvent(raw, { jsonrpc: '2.0', id: lostCall, result: failureOf(interrupted()) });
    raw.end();
  } else if (isName(headers[SESSION_HEADER])) {
    beginStream(reply.hijack().raw);
    sessions.resume(headers[SESSION_HEADER]).listen(reply.raw);
  } else {
    const message = 'POST MCP messages here. A client of the older HTTP+SSE transport connects to /sse.';
    sendError(reply.header('allow', 'POST'), 405, ErrorCode.InvalidRequest, message);
  }
  return reply;
}

export function remove(sessions: Sessions, { headers }: FastifyRequest, reply: FastifyReply): FastifyReply {
  sessions.end(String(headers[SESSION_HEADER]));
  return reply.send();
}
