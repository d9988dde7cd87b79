import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AfterlogError, codeOf, messageOf, quote } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { LIMITS, MiB } from '../common/limits.js';
import { utf8Text } from '../common/text.js';

const inflate = promisify(gunzip);

export const tooLarge = () =>
  new AfterlogError(
    'limit_exceeded',
    `The request is larger than the limit of ${LIMITS.requestBytes / MiB} MiB, counted after decompression. Send smaller batches.`,
  );

export const mediaTypeOf = ({ headers }: FastifyRequest) =>
  headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';

export async function bytesOf({ body, headers }: FastifyRequest): Promise<Buffer> {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
  const encoding = headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'identity') return bytes;
  if (encoding !== 'gzip') {
    throw new AfterlogError(
      'unsupported_media_type',
      `Content-Encoding ${quote(encoding)} is not supported. Use gzip.`,
    );
  }
  try {
    return await inflate(bytes, { maxOutputLength: LIMITS.requestBytes });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
    throw new AfterlogError('invalid_body', `The body is not valid gzip: ${messageOf(error)}.`);
  }
}

export function textOf(bytes: Buffer): string {
  const text = utf8Text(bytes);
  if (text !== undefined) return text;
  throw new AfterlogError('invalid_body', 'The body is not valid UTF-8. Send it in that encoding.');
}

export function parseBody(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new AfterlogError('invalid_body', `The body is not valid JSON: ${messageOf(error)}.`);
  }
}

/** An empty body is read as `{}`. */
export async function jsonOf(request: FastifyRequest): Promise<unknown> {
  return parseBody(textOf(await bytesOf(request)).trim() || '{}');
}

/** Aborts if the client disconnects, or the guard refuses the request, before the handler's response is sent. */
export function disconnection({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  else raw.on('close', () => (raw.writableFinished && raw.statusCode < 400) || controller.abort());
  return controller.signal;
}
