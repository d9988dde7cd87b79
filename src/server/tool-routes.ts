import type { FastifyInstance, RouteHandler } from 'fastify';
import { isMutating, riskOf } from '../tools/permissions/capabilities.js';
import type { Toolbox } from '../tools/toolbox.js';
import { disconnection, jsonOf } from './body.js';
import { callerOf } from './guard.js';

export function toolRoutes(app: FastifyInstance, toolbox: Toolbox): void {
  app.get('/tools', (request) => ({
    tools: toolbox
      .list(callerOf(request))
      .map(({ prepare, ...tool }) => ({ ...tool, risk: riskOf(tool), mutating: isMutating(tool) })),
  }));
  const call: RouteHandler<{ Params: { name: string } }> = async (request, reply) =>
    toolbox.call(callerOf(request), request.params.name, await jsonOf(request), { signal: disconnection(reply) });
  app.post('/v1/tools/:name', call);
  // Above, a command whose token a restart has made stale would pass for an agent, and silently miss what is hidden.
  app.post('/v1/owner/tools/:name', { config: { access: 'owner' } }, call);
}
