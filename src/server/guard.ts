import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { AfterlogError, quote } from '../events/errors.js';
import { isData } from '../events/event.js';
import type { Configuration } from '../recorder/configuration.js';
import type { Caller } from '../tools/toolbox.js';

/** A web page on a configured origin may push, and nothing else. */
export type Role = Caller | 'page';

declare module 'fastify' {
  interface FastifyRequest {
    role: Role;
  }
  interface FastifyContextConfig {
    /** Who may reach a route. By default, agents and the owner. */
    access?: 'intake' | 'owner';
  }
}

export function isLoopback(hostname: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(hostname) || (isIP(hostname) === 4 && hostname.startsWith('127.'));
}

function hostnameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}

/** DNS rebinding needs a name that a stranger controls, so beyond loopback any bare address is safe too. */
function isOwnHost(header: string | undefined, boundTo: string): boolean {
  const hostname = header?.includes('@') ? '' : hostnameOf(`http://${header}`);
  if (isLoopback(hostname)) return true;
  return !isLoopback(boundTo) && (hostname === boundTo.toLowerCase() || isIP(hostname.replace(/^\[|\]$/g, '')) !== 0);
}

function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

function tokenOf({ headers, query }: FastifyRequest): string | undefined {
  const bearer = /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1];
  return bearer ?? (isData(query) && typeof query.token === 'string' ? query.token : undefined);
}

/** Checks Host, Origin and token before every route, unknown ones and upgrades included. */
export function guard(app: FastifyInstance, configuration: Configuration, ownerToken: string): void {
  const { host: boundTo, token: tokenAtStart } = configuration.settings;
  app.decorateRequest('role', 'agent');
  app.addHook('onRequest', async (request, reply) => {
    // Taking the token out of the file must not open a listener that is reachable from outside.
    const { token = isLoopback(boundTo) ? undefined : tokenAtStart, allowedOrigins } = configuration.settings;
    const { host, origin } = request.headers;
    const { access } = request.routeOptions.config;
    if (!isOwnHost(host, boundTo)) {
      throw new AfterlogError('forbidden', `The Host ${quote(host)} is refused. Use 127.0.0.1 or localhost.`);
    }

    if (origin !== undefined && allowedOrigins.includes(origin)) {
      if (access !== 'intake')
        throw new AfterlogError('forbidden', `The Origin ${quote(origin)} may only push events.`);
      request.role = 'page';
      reply.headers({ 'access-control-allow-origin': origin, vary: 'origin' });
      // A browser sends no credentials with its preflight.
      if (request.method === 'OPTIONS') return;
    } else if (origin !== undefined && !isLoopback(hostnameOf(origin))) {
      throw new AfterlogError(
        'forbidden',
        `The Origin ${quote(origin)} is refused. To let it push, add it to allowedOrigins.`,
      );
    }

    const given = tokenOf(request);
    if (given !== undefined && request.role !== 'page' && isSameSecret(given, ownerToken)) request.role = 'owner';
    else if (token !== undefined && !isSameSecret(given ?? '', token)) {
      reply.header('www-authenticate', 'Bearer');
      throw new AfterlogError(
        'unauthorized',
        'The token is missing or wrong. Send it as "Authorization: Bearer <token>".',
      );
    }
    if (access === 'owner' && request.role !== 'owner') {
      throw new AfterlogError('forbidden', "Only the owner's command line may use this route.");
    }
  });
}

export function callerOf({ role }: FastifyRequest): Caller {
  if (role === 'page') throw new AfterlogError('forbidden', 'This origin may only push events.');
  return role;
}
