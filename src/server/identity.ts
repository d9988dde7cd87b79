import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { AfterlogError } from '../common/errors.js';
import type { ProducerSettings } from '../config/permission-settings.js';
import { isData } from '../events/event.js';
import type { Recorder } from '../recorder/recorder.js';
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

/** Includes what `tokenOf` cannot read, such as another scheme. A bare `Bearer` is a client's unset token. */
const hasCredential = ({ headers, query }: FastifyRequest) =>
  !/^(Bearer)?$/i.test(headers.authorization ?? '') || (isData(query) && query.token !== undefined);

export function identify(request: FastifyRequest, { configuration, tokens }: Recorder, owner: OwnerSecrets): Identity {
  const { token, producers, allowedOrigins } = configuration.settings;
  const isPage = allowedOrigins.includes(request.headers.origin ?? '');
  const given = tokenOf(request);
  if (given !== undefined) {
    const producer = producers.find((candidate) => isSameSecret(given, candidate.token));
    if (producer) return { role: 'pusher', producer };
    if (!isPage && isSameSecret(given, owner.token)) return { role: 'owner' };
  } else if (!isPage && cookiesOf(request).some((cookie) => isSameSecret(cookie, owner.cookie))) {
    return { role: 'owner' };
  }
  // Even when no token is required, a revoked or mistyped one must not be accepted as an agent's.
  const isAuthorized =
    token === undefined ? !(tokens.hadTokens && hasCredential(request)) : isSameSecret(given ?? '', token);
  if (isAuthorized) return { role: isPage ? 'pusher' : 'agent' };
  throw new AfterlogError(
    'unauthorized',
    token === undefined
      ? 'The token is unknown: it was revoked or is mistyped.'
      : 'The token is missing or wrong. Send it as "Authorization: Bearer <token>".',
  );
}
