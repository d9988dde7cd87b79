import { isUtf8 } from 'node:buffer';
import { unescape as percentDecode } from 'node:querystring';
import type { FastifyRequest } from 'fastify';
import { AfterlogError, quote } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { type Data, isData } from '../events/event.js';
import { fromCloudEvent } from '../formats/cloudevents/cloud-event.js';
import { bytesOf, mediaTypeOf, parseBody, textOf } from './body.js';

const PREFIX = 'ce-';

const attributeHeaders = ({ headers }: FastifyRequest) =>
  Object.entries(headers).filter(([name]) => name.startsWith(PREFIX));

export function isCloudEvents(request: FastifyRequest): boolean {
  return mediaTypeOf(request).startsWith('application/cloudevents') || attributeHeaders(request).length > 0;
}

function attributeOf(header: string): string {
  const quoted = /^"(.*)"$/.exec(header)?.[1];
  return percentDecode(quoted?.replace(/\\(.)/g, '$1') ?? header);
}

function payloadOf(mediaType: string, bytes: Buffer): Data {
  if (bytes.length === 0) return {};
  if (/[/+]json$/.test(mediaType)) return { data: parseBody(textOf(bytes)) };
  const isText = /^text\/|[/+]xml$/.test(mediaType) && isUtf8(bytes);
  return isText ? { data: textOf(bytes) } : { data_base64: bytes.toString('base64') };
}

/** In binary mode the attributes are headers, and the body is the payload. */
function fromBinaryMode(request: FastifyRequest, bytes: Buffer): Data {
  const attributes = attributeHeaders(request).map(([name, value]) => [
    name.slice(PREFIX.length),
    attributeOf(String(value)),
  ]);
  const datacontenttype = request.headers['content-type'];
  return { ...Object.fromEntries(attributes), datacontenttype, ...payloadOf(mediaTypeOf(request), bytes) };
}

function unpack(request: FastifyRequest, bytes: Buffer): unknown[] {
  const mediaType = mediaTypeOf(request);
  if (!mediaType.startsWith('application/cloudevents')) return [fromBinaryMode(request, bytes)];
  if (mediaType === 'application/cloudevents+json') return [parseBody(textOf(bytes))];
  if (mediaType !== 'application/cloudevents-batch+json') {
    throw new AfterlogError(
      'unsupported_media_type',
      `${quote(mediaType)} is not supported. Send CloudEvents as JSON.`,
    );
  }
  const batch = parseBody(textOf(bytes));
  if (Array.isArray(batch)) return batch;
  throw new AfterlogError('invalid_body', 'A batch of CloudEvents must be a JSON array.');
}

/** A producer's token sets the event's source, so the CloudEvent's mandatory source moves to `data.cloudEvent`. */
function withoutSource({ source, data, ...envelope }: Data): Data {
  const { cloudEvent, ...payload } = isData(data) ? data : { cloudEvent: undefined };
  return { ...envelope, data: { ...payload, cloudEvent: { ...(isData(cloudEvent) && cloudEvent), source } } };
}

/** An invalid CloudEvent is replaced by its error, so that the other events keep their indexes. */
export async function cloudEventsOf(request: FastifyRequest): Promise<unknown[]> {
  const events: unknown[] = [];
  const isProducer = request.identify().producer !== undefined;
  let errorCount = 0;
  for (const input of unpack(request, await bytesOf(request))) {
    const event = fromCloudEvent(input);
    events.push(isProducer && !(event instanceof AfterlogError) ? withoutSource(event) : event);
    // Past this limit the pipeline rejects the whole batch, so there is no need to read on.
    if (event instanceof AfterlogError && ++errorCount > LIMITS.badEventsPerBatch) break;
  }
  return events;
}
