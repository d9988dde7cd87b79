import { readFile } from 'node:fs/promises';
import type { NatsConnection, NodeConnectionOptions } from '@nats-io/transport-node';
import type { ConnectorContext } from '../connector.js';
import { causeOf, sourceFailure } from '../net/peer.js';
import { addressesOf, type NatsAccess } from './settings.js';

export type Lender = Pick<ConnectorContext, 'resolvePath' | 'reveal'>;

function tlsOf({ url, tls }: NatsAccess, { resolvePath }: Lender): NodeConnectionOptions['tls'] {
  if (!tls) return url.includes('tls://') ? {} : undefined;
  const [caFile, certFile, keyFile] = [tls.caFile, tls.certFile, tls.keyFile].map((path) => path && resolvePath(path));
  return { ...tls, caFile, certFile, keyFile };
}

export async function connectNats(
  access: NatsAccess,
  context: Lender,
  options: NodeConnectionOptions,
): Promise<NatsConnection> {
  // Loaded here, so that a recorder that uses no NATS starts without it.
  const { connect, credsAuthenticator, nkeyAuthenticator } = await import('@nats-io/transport-node');
  const { url, user, password, token, credsFile, nkeyFile, timeoutMs } = access;
  const read = (path: string) => readFile(context.resolvePath(path));
  try {
    const authenticator = [];
    if (credsFile) authenticator.push(credsAuthenticator(await read(credsFile)));
    if (nkeyFile) authenticator.push(nkeyAuthenticator(Buffer.from(String(await read(nkeyFile)).trim())));
    return await connect({
      name: 'afterlog',
      servers: addressesOf(url).map((address) => new URL(address).host),
      user,
      pass: password && context.reveal(password),
      token: token && context.reveal(token),
      authenticator,
      tls: tlsOf(access, context),
      timeout: timeoutMs,
      pingInterval: timeoutMs / 2,
      ...options,
    });
  } catch (error) {
    throw sourceFailure(
      `Cannot connect to NATS at ${url} (${causeOf(error)}). Check that it runs, and the credentials.`,
    );
  }
}
