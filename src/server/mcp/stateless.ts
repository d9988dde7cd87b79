import { toNodeHandler } from '@modelcontextprotocol/node';
import { classifyInboundRequest, createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Observable } from 'rxjs';
import { callerOf } from '../guard.js';
import type { Change } from './changes.js';
import { answer, IDENTITY, SERVER_OPTIONS, type Tools } from './service.js';

/** Revision 2026-07-28, which has no sessions. */
export function statelessEndpoint(toolbox: Tools, changes: Observable<Change>) {
  const handler = createMcpHandler(
    ({ authInfo }) => {
      const caller = authInfo?.clientId === 'owner' ? 'owner' : 'agent';
      const server = new Server(IDENTITY, SERVER_OPTIONS);
      server.fallbackRequestHandler = (request, { mcpReq: { signal, notify } }) =>
        answer(request, { toolbox, caller, signal, notify });
      return server;
    },
    { legacy: 'reject' },
  );
  const handle = toNodeHandler(handler);
  const hints = changes.subscribe((change) => {
    if (change.of === 'resource') handler.notify.resourceUpdated(change.uri);
    else for (const list of ['tools', 'resources', 'prompts'] as const) handler.notify[`${list}Changed`]();
  });

  return {
    /** Also true of a message that belongs to no revision, which the SDK's handler then refuses by name. */
    takes({ headers }: FastifyRequest, body: unknown): boolean {
      const protocolVersionHeader = headers['mcp-protocol-version']?.toString();
      return classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, body }).kind !== 'legacy';
    },
    post(request: FastifyRequest, reply: FastifyReply, body: unknown): Promise<void> {
      const auth = { token: '', clientId: callerOf(request), scopes: [] };
      return handle(Object.assign(request.raw, { auth }), reply.hijack().raw, body);
    },
    close(): Promise<void> {
      hints.unsubscribe();
      return handler.close();
    },
  };
}
