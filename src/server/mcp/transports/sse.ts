import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AfterlogError } from '../../../common/errors.js';
import { jsonOf } from '../../body.js';
import { callerOf } from '../../guard.js';
import type { Tools } from '../methods.js';
import { parseModules, withModules } from '../modules.js';
import type { Sessions } from '../sessions.js';
import { sendEvent } from './event-stream.js';

export interface SseRoute {
  Querystring: { token?: string; sessionId?: string; modules?: string | string[] };
}

const RETRY_MS = 500;

/** The HTTP+SSE transport of 2024-11-05, which sends every response on the stream that `/sse` opens. */
export function sseEndpoint(sessions: Sessions, tools: Tools) {
  // Keyed by caller and session id, so that an agent cannot post to a stream that the owner opened.
  const transports = new Map<string, SSEServerTransport>();

  async function open(request: FastifyRequest<SseRoute>, reply: FastifyReply): Promise<void> {
    const caller = callerOf(request);
    const { token, modules } = request.query;
    const toolbox = withModules(tools, parseModules(modules));
    const { raw } = reply.hijack();
    // A client that cannot set headers also needs its token in the URL that it posts messages to.
    const transport = new SSEServerTransport(`/messages?${new URLSearchParams(token ? { token } : {})}`, raw);
    const { id, session } = sessions.open(transport.sessionId);
    transports.set(`${caller} ${id}`, transport);
    transport.onclose = () => {
      transports.delete(`${caller} ${id}`);
      sessions.end(id);
    };
    transport.onmessage = async (message) => {
      const response = await session.receive(message, { toolbox, caller, notify: (note) => sendEvent(raw, note) });
      if (response) sendEvent(raw, response);
    };
    await transport.start();
    raw.write(`retry: ${RETRY_MS}\n\n`);
    session.listen(raw);
  }

  async function post(request: FastifyRequest<SseRoute>, reply: FastifyReply): Promise<void> {
    const body = await jsonOf(request);
    const transport = transports.get(`${callerOf(request)} ${request.query.sessionId}`);
    if (!transport) {
      throw new AfterlogError('not_found', 'The stream of this sessionId has ended. Open /sse again for a new one.');
    }
    await transport.handlePostMessage(request.raw, reply.hijack().raw, body ?? {});
  }

  return { open, post };
}
