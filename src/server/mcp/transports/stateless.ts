import { toNodeHandler } from '@modelcontextprotocol/node';
import { classifyInboundRequest, createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Observable } from 'rxjs';
import type { Module } from '../../../config/permission-settings.js';
import { callerOf } from '../../guard.js';
import type { Change } from '../changes.js';
import { instructionsFor } from '../instructions.js';
import { CAPABILITIES, dispatch, isMethod, SERVER_INFO, type Tools } from '../methods.js';
import { parseModules, withModules } from '../modules.js';

/**
 * Serves revision 2026-07-28, which has no sessions. The SDK's handler validates and completes that revision's message
 * metadata and serves its notification streams, and it requires a `Server` for each request.
 */
export function statelessEndpoint(tools: Tools, changes: Observable<Change>) {
  const handler = createMcpHandler(
    ({ authInfo, requestInfo }) => {
      const caller = authInfo?.clientId === 'owner' ? 'owner' : 'agent';
      const toolbox = withModules(tools, parseModules(authInfo?.scopes));
      const instructions = instructionsFor(toolbox.list(caller));
      const server = new Server(SERVER_INFO, { capabilities: CAPABILITIES, instructions });
      // The SDK gives the required 404 only if a method has no handler. It has checked this header against the body.
      if (!isMethod(requestInfo?.headers.get('mcp-method') ?? '')) return server;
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
    post(request: FastifyRequest, reply: FastifyReply, body: unknown, modules: Module[]): Promise<void> {
      const auth = { token: '', clientId: callerOf(request), scopes: modules };
      return handle(Object.assign(request.raw, { auth }), reply.hijack().raw, body);
    },
    close(): Promise<void> {
      notifications.unsubscribe();
      return handler.close();
    },
  };
}
