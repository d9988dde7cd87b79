import { setImmediate, setTimeout } from 'node:timers/promises';
import { ErrorCode, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { share } from 'rxjs';
import { AfterlogError, messageOf } from '../../common/errors.js';
import type { Module } from '../../config/permission-settings.js';
import type { Recorder } from '../../recorder/recorder.js';
import type { Toolbox } from '../../tools/toolbox.js';
import { jsonOf, mediaTypeOf } from '../body.js';
import { changesOf } from './changes.js';
import { lazyEndpoint } from './lazy-endpoint.js';
import { revisionOf } from './messages.js';
import type { Tools } from './methods.js';
import { parseModules, withModules } from './modules.js';
import { Sessions } from './sessions.js';
import { sseEndpoint } from './transports/sse.js';
import * as streamable from './transports/streamable.js';

export interface McpRoute {
  Querystring: { modules?: string | string[] };
}

/** How long shutdown waits for calls in flight before it ends the streams that carry their responses. */
const DRAIN_MS = 750;

/** Wraps the toolbox so that shutdown can wait for the calls in flight. */
function withDrain(toolbox: Toolbox): Tools & { drain(): Promise<void> } {
  const calls = new Set<Promise<object>>();
  return {
    list: (caller) => toolbox.list(caller),
    call(...args) {
      const call = toolbox.call(...args);
      calls.add(call);
      return call.finally(() => calls.delete(call));
    },
    async drain() {
      await Promise.race([Promise.allSettled(calls), setTimeout(DRAIN_MS, undefined, { ref: false })]);
      await setImmediate();
    },
  };
}

function mayBeStateless({ headers }: FastifyRequest, body: unknown): boolean {
  const header = headers['mcp-protocol-version']?.toString();
  return [body].flat().some(revisionOf) || (header !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(header));
}

/** The request handlers of every MCP transport and revision. */
export function mcpEndpoints(recorder: Recorder, toolbox: Toolbox) {
  const tools = withDrain(toolbox);
  const changes = changesOf(recorder, toolbox).pipe(share());
  const sessions = new Sessions();
  const notifications = changes.subscribe((change) => sessions.announce(change));
  const stateless = lazyEndpoint(async () =>
    (await import('./transports/stateless.js')).statelessEndpoint(tools, changes),
  );

  return {
    async post(request: FastifyRequest<McpRoute>, reply: FastifyReply) {
      if (mediaTypeOf(request) !== 'application/json') {
        return streamable.sendError(reply, 415, ErrorCode.InvalidRequest, 'Content-Type must be application/json.');
      }
      let modules: Module[];
      try {
        modules = parseModules(request.query.modules);
      } catch (thrown) {
        return streamable.sendError(reply, 400, ErrorCode.InvalidRequest, messageOf(thrown));
      }
      let body: unknown;
      try {
        body = await jsonOf(request);
      } catch (thrown) {
        const { status, message } = AfterlogError.from(thrown);
        return streamable.sendError(reply, status, ErrorCode.ParseError, message);
      }
      const endpoint = mayBeStateless(request, body) ? await stateless.get() : undefined;
      if (endpoint?.accepts(request, body)) return endpoint.post(request, reply, body, modules);
      return streamable.post(sessions, withModules(tools, modules), request, reply, body);
    },
    get: (request: FastifyRequest, reply: FastifyReply) => streamable.get(sessions, request, reply),
    remove: (request: FastifyRequest, reply: FastifyReply) => streamable.remove(sessions, request, reply),
    sse: sseEndpoint(sessions, tools),
    async close(): Promise<void> {
      notifications.unsubscribe();
      await tools.drain();
      sessions.close();
      await stateless.close();
    },
  };
}
