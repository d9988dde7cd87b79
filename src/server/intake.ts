import type { FastifyInstance, FastifyRequest } from 'fastify';
import { AfterlogError, messageOf } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { LIMITS } from '../common/limits.js';
import type { Ack, ProducerSequence } from '../events/commit/batch.js';
import { isData } from '../events/event.js';
import type { PushOptions, Recorder } from '../recorder/recorder.js';
import { bytesOf, mediaTypeOf, parseBody, textOf } from './body.js';
import { cloudEventsOf, isCloudEvents } from './cloud-events.js';
import type { LargeBodies } from './large-bodies.js';

/** A line that is not JSON is replaced by its error, so that the other events keep their indexes. */
function parseLines(text: string): unknown[] {
  const events: unknown[] = [];
  let errorCount = 0;
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    try {
      events.push(parseJson(line));
    } catch (error) {
      events.push(new AfterlogError('invalid_event', `Line ${index + 1} is not JSON: ${messageOf(error)}`));
      // Past this limit the pipeline rejects the whole batch, so there is no need to read on.
      if (++errorCount > LIMITS.badEventsPerBatch) break;
    }
  }
  return events;
}

async function eventsOf(request: FastifyRequest): Promise<unknown[]> {
  if (isCloudEvents(request)) return cloudEventsOf(request);
  const text = textOf(await bytesOf(request));
  if (/^application\/(x-)?(ndjson|jsonl)/.test(mediaTypeOf(request))) return parseLines(text);
  const body = parseBody(text);
  return Array.isArray(body) ? body : [body];
}

/** If only one of `name` and `seq` is given, the other gets an invalid value, which the recorder then rejects. */
export function producerOf(name: unknown, seq: unknown): ProducerSequence | undefined {
  if (name === undefined && seq === undefined) return undefined;
  const isNumeric = typeof seq === 'number' || (typeof seq === 'string' && /^\d+$/.test(seq));
  return { name: typeof name === 'string' ? name : '', seq: isNumeric ? Number(seq) : Number.NaN };
}

/** A producer's token decides the source; otherwise `?source=` does. */
export function sourceOf(request: FastifyRequest, fallback: string): string {
  const { query } = request;
  return (
    request.identify().producer?.name ?? (isData(query) && typeof query.source === 'string' ? query.source : fallback)
  );
}

/** Every push over the network goes through this function, which applies the limits of a producer's token. */
export function pushAs(
  request: FastifyRequest,
  recorder: Recorder,
  events: unknown[],
  options: PushOptions & { source: string },
): Promise<Ack> {
  const { producer } = request.identify();
  if (producer) return recorder.producers.push(producer, events, options.producer);
  return recorder.push(events, { ...options, source: sourceOf(request, options.source) });
}

export function intakeRoutes(app: FastifyInstance, recorder: Recorder, largeBodies: LargeBodies): void {
  const push = async (request: FastifyRequest) => {
    const producer = producerOf(request.headers['afterlog-producer'], request.headers['afterlog-seq']);
    return pushAs(request, recorder, await eventsOf(request), { source: 'http', producer });
  };
  app.post('/v1/events', largeBodies.route(push));
  const options = { config: { access: 'intake' } } as const;
  // The guard has already checked the origin of a browser's preflight.
  for (const path of ['/v1/events', '/v1/logs', '/v1/metrics', '/v1/traces']) {
    app.options(path, options, ({ headers }, reply) =>
      reply
        .header('access-control-allow-methods', 'POST')
        .header('access-control-allow-headers', headers['access-control-request-headers'] ?? '')
        .header('access-control-allow-private-network', 'true')
        .code(204)
        .send(),
    );
  }
}
