import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { isIP } from 'node:net';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { AfterlogError, codeOf, messageOf, quote } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Recorder } from '../recorder/recorder.js';
import { Toolbox } from '../tools/toolbox.js';
import { removeAddress, writeAddress } from './address-file.js';
import { tooLarge } from './body.js';
import { dashboardRoutes } from './dashboard-routes.js';
import { guard } from './guard.js';
import { intakeRoutes } from './intake.js';
import { LargeBodies } from './large-bodies.js';
import { mcpRoutes } from './mcp/routes.js';
import { otlpRoutes } from './otlp.js';
import { ownerLink } from './owner-cookie.js';
import { ownerRoutes } from './owner-routes.js';
import { socketRoute } from './socket.js';
import { statusRoutes } from './status-routes.js';
import { toolRoutes } from './tool-routes.js';

export interface RunningServer {
  url: string;
  /** A URL that opens the dashboard as the owner. */
  link: string;
  /** Aborts when closing begins, which the owner can also ask for with `afterlog stop`. */
  stopping: AbortSignal;
  /** Stops the recorder, finishes the requests in flight, then closes the server and the recorder. May be repeated. */
  close(): Promise<void>;
}

/** How long replies in flight get before their connections are cut. */
const GRACE_MS = 1000;
const IDLE_SWEEP_MS = 20;
/** The WebSocket close code for an error that has no more specific code. */
const INTERNAL_ERROR = 1011;

function toAfterlogError(error: FastifyError): AfterlogError {
  if (error instanceof AfterlogError) return error;
  if (error.statusCode === 413) return tooLarge();
  if (error.statusCode && error.statusCode < 500) return new AfterlogError('invalid_body', error.message);
  return AfterlogError.from(error);
}

function noSchemas(): never {
  throw new Error('Routes check their input with zod, and declare no schema.');
}

/** Unless it is given schema compilers, Fastify loads ajv, which slows every start. */
const schemaController = { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } };

interface AppOptions {
  ownerToken: string;
  heartbeatMs: number;
  requestStop(): void;
}

async function buildApp(
  recorder: Recorder,
  { ownerToken, heartbeatMs, requestStop }: AppOptions,
): Promise<FastifyInstance> {
  const app = Fastify({ bodyLimit: LIMITS.requestBytes, return503OnClosing: false, schemaController });
  await app.register(websocket, {
    options: { maxPayload: LIMITS.requestBytes },
    // By default the connection is terminated, so a client that is still sending never receives the close code.
    errorHandler: (_error, socket) => socket.close(INTERNAL_ERROR),
  });
  guard(app, recorder, ownerToken);

  // Routes decode bodies themselves: Fastify's JSON parser would refuse an event with a `__proto__` key.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.setErrorHandler<FastifyError>((thrown, _request, reply) => {
    const error = toAfterlogError(thrown);
    if (error.code === 'unauthorized') reply.header('www-authenticate', 'Bearer');
    if (error.retryable) reply.header('retry-after', 1);
    // Keep the connection open: a client that is still sending its body would otherwise miss this response.
    reply.removeHeader('connection').code(error.status).send({ error });
  });
  app.setNotFoundHandler(({ method, url }) => {
    throw new AfterlogError(
      'not_found',
      `There is no route ${method} ${quote(url.split('?')[0])}. GET / lists the main ones.`,
    );
  });

  const toolbox = new Toolbox(recorder);
  const largeBodies = new LargeBodies(() => recorder.caughtUp());
  intakeRoutes(app, recorder, largeBodies);
  otlpRoutes(app, recorder, largeBodies);
  socketRoute(app, { recorder, toolbox, largeBodies, heartbeatMs });
  toolRoutes(app, toolbox);
  mcpRoutes(app, { recorder, toolbox });
  statusRoutes(app, recorder);
  ownerRoutes(app, { recorder, toolbox }, requestStop);
  dashboardRoutes(app, recorder.configuration.dataDirectory, ownerToken);
  return app;
}

async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    const reason =
      codeOf(error) === 'EADDRINUSE' ? 'the port is in use, so choose another with --port' : messageOf(error);
    throw new AfterlogError('invalid_config', `Cannot listen on ${host}:${port}: ${reason}.`);
  }
  const bound = app.server.address();
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `http://${isIP(reachable) === 6 ? `[${reachable}]` : reachable}:${typeof bound === 'object' ? bound?.port : port}`;
}

async function closeGracefully(app: FastifyInstance): Promise<void> {
  const sweep = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
  const cut = setTimeout(() => {
    app.server.closeAllConnections();
    for (const socket of app.websocketServer.clients) socket.terminate();
  }, GRACE_MS);
  await app.close();
  clearInterval(sweep);
  clearTimeout(cut);
}

async function shutDown(app: FastifyInstance, recorder: Recorder): Promise<void> {
  try {
    removeAddress(recorder.configuration.dataDirectory);
  } finally {
    await recorder.stop();
    await closeGracefully(app);
    await recorder.close();
  }
}

/** Serves a recorder on the host and port of its settings, and starts its connectors. */
export async function serve(recorder: Recorder, { heartbeatMs = 15_000 } = {}): Promise<RunningServer> {
  const { dataDirectory, settings } = recorder.configuration;
  const ownerToken = randomBytes(24).toString('base64url');
  const stop = new AbortController();
  const app = await buildApp(recorder, { ownerToken, heartbeatMs, requestStop: () => stop.abort() });
  const closed = once(stop.signal, 'abort').then(() => shutDown(app, recorder));
  // A failure is reported to whoever calls `close`.
  closed.catch(() => {});
  const url = await listen(app, settings.host, settings.port);
  recorder.startConnectors();
  try {
    writeAddress(dataDirectory, { url, pid: process.pid, ownerToken, token: settings.token });
  } catch (error) {
    // Only warn, because the recorder must still serve reads when the disk is full.
    recorder.warn(
      `Commands cannot find this recorder until it is restarted with room on the disk: ${messageOf(error)}.`,
    );
  }
  return {
    url,
    link: ownerLink({ url, ownerToken }),
    stopping: stop.signal,
    close() {
      stop.abort();
      return closed;
    },
  };
}
