import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { AfterlogError } from '../common/errors.js';
import type { ProducerSettings } from '../config/permission-settings.js';
import type { Settings } from '../config/settings.js';
import { isData } from '../events/event.js';
import type { Caller } from '../tools/toolbox.js';
import { cookiesOf } from './owner-cookie.js';

/** Who sent a request. A `pusher` is a producer or a web page on an allowed origin, and may only push events. */
export interface Identity {
  role: Caller | 'pusher';
  producer?: ProducerSettings;
}

interface OwnerSecrets {
  token: string;
  cookie: string;
}

export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

function tokenOf({ headers, query }: FastifyRequest): string | undefined {
  const bearer = /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1];
  return bearer ?? (isData(query) && typeof query.token === 'string' ? query.token : undefined);
}

export function identify(request: FastifyRequest, settings: Settings, owner: OwnerSecrets): Identity {
  const { token, producers, allowedOrigins } = settings;
  const isPage = allowedOrigins.includes(request.headers.origin ?? '');
  const given = tokenOf(request);
  if (given !== undefined) {
    const producer = producers.find((candidate) => isSameSecret(given, candidate.token));
    if (producer) return { role: 'pusher', producer };
    if (!isPage && isSameSecret(given, owner.token)) return { role: 'owner' };
  } else if (!isPage && cookiesOf(request).some((cookie) => isSameSecret(cookie, owner.cookie))) {
    return { role: 'owner' };
  }
  // Even when no token is required, a revoked or mistyped producer token must not be accepted as an agent.
  const isAuthorized =
    token === undefined ? given === undefined || producers.length === 0 : isSameSecret(given ?? '', token);
  if (isAuthorized) return { role: isPage ? 'pusher' : 'agent' };
  throw new AfterlogError('unauthorized', 'The token is missing or wrong. Send it as "Authorization: Bearer <token>".');
}
