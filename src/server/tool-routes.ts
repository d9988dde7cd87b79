import type { FastifyInstance } from 'fastify';
import { isMutating, riskOf } from '../tools/capabilities.js';
import type { Toolbox } from '../tools/toolbox.js';
import { disconnection, jsonOf } from './body.js';
import { callerOf } from './guard.js';

export function toolRoutes(app: FastifyInstance, toolbox: Toolbox): void {
  app.get('/tools', (request) => ({
    tools: toolbox
      .list(callerOf(request))
      .map(({ prepare, ...tool }) => ({ ...tool, risk: riskOf(tool), mutating: isMutating(tool) })),
  }));
  app.post<{ Params: { name: string } }>('/v1/tools/:name', async (request, reply) =>
    toolbox.call(callerOf(request), request.params.name, await jsonOf(request), { signal: disconnection(reply) }),
  );
}
