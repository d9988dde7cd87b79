import { toNodeHandler } from '@modelcontextprotocol/node';
import { classifyInboundRequest, createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Observable } from 'rxjs';
import { callerOf } from '../guard.js';
import type { Change } from './changes.js';
import { dispatch, SERVER_INFO, SERVER_OPTIONS, type Tools } from './methods.js';

/**
 * Serves revision 2026-07-28, which has no sessions. The SDK's handler validates and completes that revision's message
 * metadata and serves its notification streams, and it requires a `Server` for each request.
 */
export function statelessEndpoint(toolbox: Tools, changes: Observable<Change>) {
  const handler = createMcpHandler(
    ({ authInfo }) => {
      const caller = authInfo?.clientId === 'owner' ? 'owner' : 'agent';
      const server = new Server(SERVER_INFO, SERVER_OPTIONS);
      server.fallbackRequestHandler = (request, { mcpReq: { signal, notify } }) =>
        dispatch(request, { toolbox, caller, signal, notify });
      return server;
    },
    { legacy: 'reject' },
  );
  const handle = toNodeHandler(handler);
  const notifications = changes.subscribe((change) => {
    if (change.of === 'resource') handler.notify.resourceUpdated(change.uri);
    else for (const list of ['tools', 'resources', 'prompts'] as const) handler.notify[`${list}Changed`]();
  });

  return {
    /** Also true for a message of an unknown revision, so that the SDK's handler rejects it with a specific error. */
    accepts({ headers }: FastifyRequest, body: unknown): boolean {
      const protocolVersionHeader = headers['mcp-protocol-version']?.toString();
      return classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, body }).kind !== 'legacy';
    },
    post(request: FastifyRequest, reply: FastifyReply, body: unknown): Promise<void> {
      const auth = { token: '', clientId: callerOf(request), scopes: [] };
      return handle(Object.assign(request.raw, { auth }), reply.hijack().raw, body);
    },
    close(): Promise<void> {
      notifications.unsubscribe();
      return handler.close();
    },
  };
}
