import { setImmediate, setTimeout } from 'node:timers/promises';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { isJsonContentType } from '@modelcontextprotocol/server';
import type { FastifyInstance } from 'fastify';
import { AfterlogError } from '../../events/errors.js';
import type { Recorder } from '../../recorder/recorder.js';
import type { Toolbox } from '../../tools/toolbox.js';
import { jsonOf } from '../body.js';
import { changesOf } from './changes.js';
import type { Gate } from './service.js';
import { Sessions } from './sessions.js';
import { sseRoutes } from './sse.js';
import { isStateless, statelessEndpoint } from './stateless.js';
import * as streamable from './streamable.js';

/** How long calls in flight get at shutdown, before the streams that would carry their answers end. */
const DRAIN_MS = 750;

/** The same gate, with a means to wait for the calls that are passing it. */
function tracked(toolbox: Toolbox): Gate & { drain(): Promise<void> } {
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

export function mcpRoutes(app: FastifyInstance, { recorder, toolbox }: { recorder: Recorder; toolbox: Toolbox }): void {
  const gate = tracked(toolbox);
  const sessions = new Sessions(gate);
  const stateless = statelessEndpoint(gate);
  const hints = changesOf(recorder, toolbox).subscribe((change) => {
    sessions.announce(change);
    stateless.announce(change);
  });

  app.register(async (scope) => {
    // From here on a call could be taken and its answer lost, or a stream opened that nothing would end.
    scope.addHook('preHandler', async () => {
      if (hints.closed) throw new AfterlogError('unavailable', 'The recorder is stopping. Call again once it is back.');
    });
    scope.post('/mcp', async (request, reply) => {
      if (!isJsonContentType(request.headers['content-type'])) {
        return streamable.refuse(reply, 415, ErrorCode.InvalidRequest, 'Content-Type must be application/json.');
      }
      let body: unknown;
      try {
        body = await jsonOf(request);
      } catch (thrown) {
        const { status, message } = AfterlogError.from(thrown);
        return streamable.refuse(reply, status, ErrorCode.ParseError, message);
      }
      return isStateless(request, body)
        ? stateless.post(request, reply, body)
        : streamable.post(sessions, request, reply, body);
    });
    scope.get('/mcp', { exposeHeadRoute: false }, (request, reply) => streamable.get(sessions, request, reply));
    scope.delete('/mcp', (request, reply) => streamable.remove(sessions, request, reply));
    sseRoutes(scope, sessions);
  });

  app.addHook('preClose', async () => {
    hints.unsubscribe();
    await gate.drain();
    sessions.close();
    await stateless.close();
  });
}
