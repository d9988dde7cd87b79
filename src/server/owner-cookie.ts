import { createHmac, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyRequest } from 'fastify';
import { codeOf } from '../common/errors.js';
import type { Address } from './address-file.js';

const SECRET_FORM = /^[\w-]{43}$/;
const LIFETIME_SECONDS = 90 * 86_400;

/** Good until the recorder stops. It ends up in browser history, so it does not give away the token that it is made from. */
export const linkKey = (ownerToken: string) => createHmac('sha256', ownerToken).update('link').digest('base64url');

export const ownerLink = ({ url, ownerToken }: Pick<Address, 'url' | 'ownerToken'>) =>
  `${url}/open?key=${linkKey(ownerToken)}`;

/** Kept in the data directory, so that an open page carries on after a restart. */
export function cookieSecret(dataDirectory: string): string {
  const path = join(dataDirectory, 'dashboard.key');
  try {
    const saved = readFileSync(path, 'utf8');
    if (SECRET_FORM.test(saved)) return saved;
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  const secret = randomBytes(32).toString('base64url');
  writeFileSync(path, secret, { mode: 0o600 });
  return secret;
}

/** Cookies ignore ports, so two recorders on one host would overwrite each other's. */
const cookieName = ({ headers }: FastifyRequest) => `afterlog-${/:(\d+)$/.exec(headers.host ?? '')?.[1] ?? 80}`;

export const ownerCookie = (request: FastifyRequest, secret: string) =>
  `${cookieName(request)}=${secret}; Path=/v1; Max-Age=${LIFETIME_SECONDS}; HttpOnly; SameSite=Strict`;

/** A browser names the page's origin on every POST and WebSocket, which is all that the dashboard sends. */
export function isSameOrigin({ headers: { origin = '', host } }: FastifyRequest): boolean {
  return URL.canParse(origin) && new URL(origin).host === host;
}

/** SameSite lets a page on another port of this host send the cookie too, so only the recorder's own page counts. */
export function cookiesOf(request: FastifyRequest): string[] {
  if (!isSameOrigin(request)) return [];
  const prefix = `${cookieName(request)}=`;
  const pairs = request.headers.cookie?.split(/;\s*/) ?? [];
  return pairs.filter((pair) => pair.startsWith(prefix)).map((pair) => pair.slice(prefix.length));
}
