import { createHmac, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyRequest } from 'fastify';
import { codeOf } from '../common/errors.js';
import type { Address } from './address-file.js';

const SECRET_PATTERN = /^[\w-]{43}$/;
const LIFETIME_SECONDS = 90 * 86_400;

/**
 * The key in the dashboard link, valid until the recorder stops. Links end up in browser history, so the key is a hash
 * that does not reveal the owner's token.
 */
export const linkKey = (ownerToken: string) => createHmac('sha256', ownerToken).update('link').digest('base64url');

export const ownerLink = ({ url, ownerToken }: Pick<Address, 'url' | 'ownerToken'>) =>
  `${url}/open?key=${linkKey(ownerToken)}`;

/** The secret is saved in the data directory, so that an open dashboard keeps working after a restart. */
export function cookieSecret(dataDirectory: string): string {
  const path = join(dataDirectory, 'dashboard.key');
  try {
    const saved = readFileSync(path, 'utf8');
    if (SECRET_PATTERN.test(saved)) return saved;
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  const secret = randomBytes(32).toString('base64url');
  writeFileSync(path, secret, { mode: 0o600 });
  return secret;
}

/** The name includes the port: cookies ignore ports, so two recorders on one host would otherwise share a cookie. */
const cookieName = ({ headers }: FastifyRequest) => `afterlog-${/:(\d+)$/.exec(headers.host ?? '')?.[1] ?? 80}`;

export const ownerCookie = (request: FastifyRequest, secret: string) =>
  `${cookieName(request)}=${secret}; Path=/v1; Max-Age=${LIFETIME_SECONDS}; HttpOnly; SameSite=Strict`;

/** Browsers send Origin with every POST and WebSocket request, and the dashboard makes no other API requests. */
export function isSameOrigin({ headers: { origin = '', host } }: FastifyRequest): boolean {
  return URL.canParse(origin) && new URL(origin).host === host;
}

/** Ignores cookies from other origins, because SameSite still lets a page on another port of this host send them. */
export function cookiesOf(request: FastifyRequest): string[] {
  if (!isSameOrigin(request)) return [];
  const prefix = `${cookieName(request)}=`;
  const pairs = request.headers.cookie?.split(/;\s*/) ?? [];
  return pairs.filter((pair) => pair.startsWith(prefix)).map((pair) => pair.slice(prefix.length));
}
