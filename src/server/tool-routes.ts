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
  // Commands use this route so that an owner token from before a restart is rejected. On the route above, such a token
  // could be accepted as an agent's, and the results would silently omit hidden events.
  app.post('/v1/owner/tools/:name', { config: { access: 'owner' } }, call);
}
