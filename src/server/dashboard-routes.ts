import { readFile } from 'node:fs/promises';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { packagePath } from '../common/package.js';
import { asksForPage } from './guard.js';
import { isSameSecret } from './identity.js';
import { cookieSecret, linkKey, ownerCookie } from './owner-cookie.js';

const ASSETS = { 'index.js': 'text/javascript', 'index.css': 'text/css', 'icon.svg': 'image/svg+xml' };

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-store',
};

async function sendFile(reply: FastifyReply, name: string, type: string) {
  const content = await readFile(packagePath(`dist/dashboard/${name}`));
  return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content);
}

/** Anyone may load the dashboard's files, which contain no data. The page fetches its data with the owner's cookie. */
export function dashboardRoutes(app: FastifyInstance, dataDirectory: string, ownerToken: string): void {
  const options = { config: { access: 'anyone' } } as const;
  const secret = cookieSecret(dataDirectory);
  app.addHook('preHandler', async (request, reply) => {
    if (asksForPage(request)) return sendFile(reply, 'index.html', 'text/html');
  });
  for (const [name, type] of Object.entries(ASSETS)) {
    app.get(`/assets/${name}`, options, (_, reply) => sendFile(reply, `assets/${name}`, type));
  }
  app.get<{ Querystring: { key?: unknown } }>('/open', options, (request, reply) => {
    const isValid = isSameSecret(String(request.query.key), linkKey(ownerToken));
    if (isValid) reply.header('set-cookie', ownerCookie(request, secret));
    return reply.headers(HEADERS).redirect('/', 303);
  });
}
