import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { AfterlogError, quote } from '../common/errors.js';
import type { CounterDeltas, Encoding } from '../formats/otlp/otlp.js';
import type { Recorder } from '../recorder/recorder.js';
import { bytesOf, jsonOf, mediaTypeOf, tooLarge } from './body.js';
import { pushAs } from './intake.js';
import type { LargeBodies } from './large-bodies.js';

/** Loaded on the first OTLP request, so that other recorders never load the protobuf library. */
const loadOtlp = () => import('../formats/otlp/otlp.js');

const MEDIA_TYPES: Record<Encoding, string> = { json: 'application/json', protobuf: 'application/x-protobuf' };

const encodingOf = (request: FastifyRequest): Encoding =>
  mediaTypeOf(request) === MEDIA_TYPES.protobuf ? 'protobuf' : 'json';

/** OTLP exporters drop a batch on a 500 but retry on a 503, so every server error is sent as a 503. */
async function errorHandler(thrown: FastifyError, request: FastifyRequest, reply: FastifyReply): Promise<void> {
  const { message } = thrown.code === 'FST_ERR_CTP_BODY_TOO_LARGE' ? tooLarge() : thrown;
  const status = thrown.statusCode ?? AfterlogError.from(thrown).status;
  const encoding = encodingOf(request);
  const { failureBody } = await loadOtlp();
  if (status >= 500) reply.code(503).header('retry-after', 1);
  else reply.code(status);
  await reply.removeHeader('connection').type(MEDIA_TYPES[encoding]).send(failureBody(encoding, message));
}

function checkMediaType(request: FastifyRequest): void {
  const [given, known] = [mediaTypeOf(request), Object.values(MEDIA_TYPES)];
  if (known.includes(given)) return;
  throw new AfterlogError(
    'unsupported_media_type',
    `Content-Type ${quote(given)} is not OTLP. Use ${known.join(' or ')}.`,
  );
}

export function otlpRoutes(app: FastifyInstance, recorder: Recorder, largeBodies: LargeBodies): void {
  const startedAt = Date.now();
  let counters: CounterDeltas | undefined;
  for (const signal of ['logs', 'metrics', 'traces'] as const) {
    const route = largeBodies.route(async (request, reply) => {
      checkMediaType(request);
      const encoding = encodingOf(request);
      const otlp = await loadOtlp();
      const body = encoding === 'json' ? await jsonOf(request) : otlp.decodeRequest(signal, await bytesOf(request));
      const events = otlp.eventsOfRequest(signal, body);
      // A producer's token decides the source. The service's name stays in the event's resource.
      if (request.identify().producer) {
        for (const event of events) if (!(event instanceof AfterlogError)) event.source = undefined;
      }
      counters ??= new otlp.CounterDeltas(startedAt, Date.now);
      const rollBack = counters.annotate(events);
      try {
        const ack = await pushAs(request, recorder, events, { source: 'otlp' });
        reply.type(MEDIA_TYPES[encoding]);
        return otlp.successBody(signal, encoding, ack);
      } catch (error) {
        rollBack();
        throw error;
      }
    });
    app.post(`/v1/${signal}`, { ...route, errorHandler });
  }
}
