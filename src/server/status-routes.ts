import type { FastifyInstance } from 'fastify';
import { VERSION } from '../common/package.js';
import type { Recorder } from '../recorder/recorder.js';
import { prometheusText } from './prometheus.js';

export function statusRoutes(app: FastifyInstance, recorder: Recorder): void {
  const identity = { server: 'afterlog', version: VERSION };
  app.get('/', () => ({ ...identity, mcp: '/mcp', events: '/v1/events', tools: '/tools', health: '/health' }));
  app.get<{ Querystring: { ready?: string } }>('/health', ({ query }, reply) => {
    const { streamId, lastId } = recorder.log;
    const { ready = true, error: clusterError, ...cluster } = recorder.cluster?.status ?? {};
    const error = recorder.forOwner.status.failure ?? clusterError;
    // Only when asked, because a node that is not ready can still be read.
    if (query.ready !== undefined && (error || !ready)) reply.code(503);
    return {
      status: error ? 'degraded' : 'ok',
      ...identity,
      streamId,
      lastId,
      ready: ready && !error,
      ...cluster,
      error,
    };
  });
  app.get('/metrics', (_, reply) => reply.type('text/plain; version=0.0.4').send(prometheusText(recorder.forAgents)));
}
