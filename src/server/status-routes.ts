import type { FastifyInstance } from 'fastify';
import { VERSION } from '../common/package.js';
import type { Facets } from '../recorder/facets.js';
import type { Recorder } from '../recorder/recorder.js';

type Sample = [labels: string, value: number];

const escapeLabel = (text: string) => text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');

function metric(name: string, help: string, samples: Sample[]): string {
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  const lines = samples.map(([labels, value]) => `afterlog_${name}${labels} ${value}\n`);
  return `# HELP afterlog_${name} ${help}\n# TYPE afterlog_${name} ${type}\n${lines.join('')}`;
}

function prometheusText({ log, status }: Facets): string {
  const sources = status.sources();
  const disk = status.disk([]);
  const bySource = (key: 'stored' | 'throttled' | 'rejected' | 'connected', of = sources) =>
    of.map((source): Sample => [`{source="${escapeLabel(source.name)}"}`, Number(source[key] ?? 0)]);
  const connectable = sources.filter(({ connected }) => connected !== undefined);
  return [
    metric('last_id', 'Id of the newest event.', [['', log.lastId]]),
    metric('parked_waits', 'Waits that are parked.', [['', log.parkedWaits]]),
    metric('disk_bytes', 'Size of the store on disk, archives included.', [['', disk.bytes]]),
    metric('disk_limit_bytes', 'The retention.maxBytes setting.', [['', disk.maxBytes]]),
    metric('events_stored_total', 'Events stored.', bySource('stored')),
    metric('events_throttled_total', 'Events held back by the throttle.', bySource('throttled')),
    metric('events_rejected_total', 'Bad events and lines.', bySource('rejected')),
    metric('source_connected', 'Whether a source is connected.', bySource('connected', connectable)),
  ].join('');
}

export function statusRoutes(app: FastifyInstance, recorder: Recorder): void {
  const identity = { server: 'afterlog', version: VERSION };
  app.get('/', () => ({ ...identity, mcp: '/mcp', events: '/v1/events', tools: '/tools', health: '/health' }));
  app.get<{ Querystring: { ready?: string } }>('/health', ({ query }, reply) => {
    const { streamId, lastId } = recorder.log;
    const { ready = true, error: clusterError, ...cluster } = recorder.cluster?.status ?? {};
    const error = recorder.forOwner.status.failure ?? clusterError;
    // Send 503 only for `?ready`, because a node that is not ready can still serve reads.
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
