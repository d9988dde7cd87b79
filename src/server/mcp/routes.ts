import type { FastifyInstance } from 'fastify';
import type { Recorder } from '../../recorder/recorder.js';
import type { Toolbox } from '../../tools/toolbox.js';
import type { McpRoute } from './endpoints.js';
import { lazyEndpoint } from './lazy-endpoint.js';
import type { SseRoute } from './transports/sse.js';

export function mcpRoutes(app: FastifyInstance, { recorder, toolbox }: { recorder: Recorder; toolbox: Toolbox }): void {
  const endpoints = lazyEndpoint(async () => (await import('./endpoints.js')).mcpEndpoints(recorder, toolbox));
  const noHead = { exposeHeadRoute: false };
  app.post<McpRoute>('/mcp', async (request, reply) => (await endpoints.get()).post(request, reply));
  app.get('/mcp', noHead, async (request, reply) => (await endpoints.get()).get(request, reply));
  app.delete('/mcp', async (request, reply) => (await endpoints.get()).remove(request, reply));
  app.get<SseRoute>('/sse', noHead, async (request, reply) => (await endpoints.get()).sse.open(request, reply));
  app.post<SseRoute>('/messages', async (request, reply) => (await endpoints.get()).sse.post(request, reply));
  app.addHook('preClose', () => endpoints.close());
}
