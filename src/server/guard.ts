import { isIP } from 'node:net';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { AfterlogError, quote } from '../common/errors.js';
import type { Configuration } from '../config/configuration.js';
import type { Recorder } from '../recorder/recorder.js';
import type { Caller } from '../tools/toolbox.js';
import { type Identity, identify } from './identity.js';
import { cookieSecret, isSameOrigin } from './owner-cookie.js';

declare module 'fastify' {
  interface FastifyRequest {
    /**
     * Checks against the current settings on each call, because a socket can outlive a revoked token. Throws
     * `unauthorized`.
     */
    identify(): Identity;
  }
  interface FastifyContextConfig {
    /** Who may reach a route. By default, agents and the owner. */
    access?: 'anyone' | 'intake' | 'owner';
  }
}

function isLoopback(hostname: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(hostname) || (isIP(hostname) === 4 && hostname.startsWith('127.'));
}

function hostnameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}

/**
 * Guards against DNS rebinding. That attack needs a host name that the attacker controls, so a recorder that listens
 * beyond loopback can also accept any IP address.
 */
function isOwnHost(header: string | undefined, boundTo: string): boolean {
  const hostname = header?.includes('@') ? '' : hostnameOf(`http://${header}`);
  if (isLoopback(hostname)) return true;
  return !isLoopback(boundTo) && (hostname === boundTo.toLowerCase() || isIP(hostname.replace(/^\[|\]$/g, '')) !== 0);
}

/** At `/`, a browser gets the dashboard, and a program the list of routes. */
export const asksForPage = ({ routeOptions, headers }: FastifyRequest) =>
  routeOptions.url === '/' && headers.accept?.includes('text/html') === true;

const pushOnlyError = () => new AfterlogError('forbidden', 'This token or origin may only push events.');

/**
 * Waits and event streams outlive the check of their token, so they are checked again when the settings change.
 * Returns a function that watches a reply until it ends.
 */
function endWhenRevoked(configuration: Configuration): (reply: FastifyReply) => void {
  const open = new Set<FastifyReply>();
  configuration.changes.subscribe(() => {
    for (const { request, raw } of open) {
      try {
        callerOf(request);
      } catch (thrown) {
        const error = AfterlogError.from(thrown);
        if (raw.headersSent) raw.destroy();
        else raw.writeHead(error.status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
      }
    }
  });
  return (reply) => {
    open.add(reply);
    reply.raw.on('close', () => open.delete(reply));
  };
}

/** Checks Host, Origin and token before every route, unknown ones and upgrades included. */
export function guard(app: FastifyInstance, recorder: Recorder, ownerToken: string): void {
  const { configuration } = recorder;
  const { host: boundTo } = configuration.settings;
  configuration.addCheck(({ token, producers }) => {
    const refuse = (reason: string) => new AfterlogError('invalid_config', reason);
    if (!isLoopback(boundTo) && token === undefined)
      throw refuse(`Listening on ${boundTo}, beyond loopback, needs a token: set --token.`);
    const tokens = [token, ...producers.map((producer) => producer.token)];
    if (new Set(tokens).size < tokens.length) throw refuse('Each of the producers needs a token of its own.');
  });
  const owner = { token: ownerToken, cookie: cookieSecret(configuration.dataDirectory) };
  app.decorateRequest('identify', function (this: FastifyRequest) {
    return identify(this, recorder, owner);
  });
  const watch = endWhenRevoked(configuration);

  app.addHook('onRequest', async (request, reply) => {
    const { host, origin } = request.headers;
    const { access } = request.routeOptions.config;
    if (!isOwnHost(host, boundTo)) {
      throw new AfterlogError('forbidden', `The Host ${quote(host)} is refused. Use 127.0.0.1 or localhost.`);
    }
    if (origin !== undefined && configuration.settings.allowedOrigins.includes(origin)) {
      if (access !== 'intake') throw pushOnlyError();
      reply.headers({ 'access-control-allow-origin': origin, vary: 'origin' });
      // A browser sends no credentials with its preflight.
      if (request.method === 'OPTIONS') return;
    } else if (origin !== undefined && !isLoopback(hostnameOf(origin)) && !isSameOrigin(request)) {
      throw new AfterlogError(
        'forbidden',
        `The Origin ${quote(origin)} is refused. To let it push, add it to allowedOrigins.`,
      );
    }

    if (access === 'anyone' || asksForPage(request)) return;
    const { role } = request.identify();
    if (role === 'pusher' && access !== 'intake') throw pushOnlyError();
    if (role !== 'owner' && access === 'owner')
      throw new AfterlogError('forbidden', 'Only the owner may use this route.');
    // Intake checks the token again for each push, and must still acknowledge what it has stored.
    if (role === 'agent' && access !== 'intake' && !request.ws) watch(reply);
  });
}

export function callerOf(request: FastifyRequest): Caller {
  const { role } = request.identify();
  if (role === 'pusher') throw pushOnlyError();
  return role;
}
