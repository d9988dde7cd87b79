import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { postJson, scratchFolder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { asOwner, bearer } from './support.js';

const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==',
};
const INTAKE = ['POST /v1/events', 'POST /v1/logs', 'POST /v1/metrics', 'POST /v1/traces', 'UPGRADE /v1/ws'];
const OWNER = ['POST /v1/owner/approvals', 'POST /v1/owner/answer', 'POST /v1/owner/import', 'POST /v1/owner/export'];
const AGENT = [
  'POST /v1/tools/query_events',
  'POST /mcp',
  'GET /mcp',
  'DELETE /mcp',
  'GET /sse',
  'POST /messages',
  'GET /health',
  'GET /tools',
  'GET /metrics',
  'GET /no-such-route',
];
const ROUTES = [...INTAKE, ...OWNER, ...AGENT];
const PAGE = 'https://foundry.example';
const PRODUCER = { name: 'plugin', token: 'plugin-token', kinds: ['telemetry', 'data'] };

/** On node:http, since `fetch` will not send another Host. The request always goes to the test's own server. */
async function statusOf(url, route, headers = {}) {
  const [method, path] = route.split(' ');
  const options = method === 'UPGRADE' ? { headers: { ...UPGRADE, ...headers } } : { method, headers };
  const outgoing = request(url + path, { ...options, agent: false }).end();
  const [response, socket] = await Promise.race([once(outgoing, 'response'), once(outgoing, 'upgrade')]);
  (socket ?? outgoing.on('error', () => {})).destroy();
  return response.statusCode;
}

async function refusals(url, headers, routes = ROUTES) {
  const statuses = await Promise.all(routes.map((route) => statusOf(url, route, headers)));
  return Object.fromEntries(
    routes.map((route, index) => [route, statuses[index]]).filter(([, status]) => status === 401 || status === 403),
  );
}

const each = (routes, status) => Object.fromEntries(routes.map((route) => [route, status]));

describe('every route', () => {
  it.each([
    { host: 'rebound.example' },
    { host: 'localhost.rebound.example:18778' },
    { host: '127.0.0.1.rebound.example' },
    { host: 'rebound.example@localhost' },
    { origin: 'https://rebound.example' },
    { origin: 'http://localhost.rebound.example' },
    { origin: 'null' },
  ])('refuses %j, even with the token', async (headers) => {
    const { url } = await startServer({ token: 'secret' });
    const routes = [...ROUTES, 'GET /'];
    expect(await refusals(url, { ...headers, ...bearer('secret') }, routes)).toEqual(each(routes, 403));
  });

  it.each([{}, { host: 'localhost:18778' }, { host: '[::1]:18778' }, { origin: 'http://localhost:3000' }])(
    "passes %j, up to the owner's routes",
    async (headers) => {
      const { url } = await startServer();
      expect(await refusals(url, headers)).toEqual(each(OWNER, 403));
    },
  );

  it.each([{}, bearer('wrong'), bearer('secre'), { authorization: 'secret' }])(
    'refuses the credential %j',
    async (headers) => {
      const { url } = await startServer({ token: 'secret' });
      expect(await refusals(url, headers)).toEqual(each(ROUTES, 401));
    },
  );

  it("takes the agent's token as a header or in the query, but not for the owner's routes", async () => {
    const { url } = await startServer({ token: 'secret' });
    expect(await refusals(url, bearer('secret'))).toEqual(each(OWNER, 403));
    expect(await statusOf(url, 'GET /health?token=secret')).toBe(200);
  });

  it.each([{ origin: PAGE }, bearer(PRODUCER.token)])('but intake refuses %j', async (headers) => {
    const { url } = await startServer({ allowedOrigins: [PAGE], producers: [PRODUCER] });
    expect(await refusals(url, headers)).toEqual(each([...OWNER, ...AGENT], 403));
    const { send, next } = await openSocket(url, { headers });
    send({ op: 'follow' });
    expect(await next()).toMatchObject({ op: 'error', error: { code: 'forbidden' } });
  });
});

it("answers a configured origin's preflight without a token, and its push only with one", async () => {
  const { url, post } = await startServer({ token: 'secret', allowedOrigins: [`${PAGE}/game`] });
  const preflight = await fetch(`${url}/v1/events`, { method: 'OPTIONS', headers: { origin: PAGE } });
  expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual([204, PAGE]);
  expect((await post('/v1/events', { type: 'a' }, { origin: PAGE })).status).toBe(401);
  expect((await post('/v1/events', { type: 'a' }, { origin: PAGE, ...bearer('secret') })).body.stored).toBe(1);
});

it('will not listen beyond loopback without a token', async () => {
  await expect(startServer({ host: '0.0.0.0' })).rejects.toThrow(/needs a token/);
});

it('never prints or echoes a token', async () => {
  const recorder = await spawnRecorder(scratchFolder(), ['--token', 'right-token'], {
    env: { AFTERLOG_REQUEST_LOG: '1' },
  });
  const paths = [
    '/v1/tools/query_events?token=right-token',
    '/nowhere?token=right-token',
    '/v1/events?token=wrong-token',
  ];
  const replies = await Promise.all(paths.map((path) => postJson(recorder.url + path, {})));
  expect(JSON.stringify([replies, await recorder.stop()])).not.toMatch(/right-token|wrong-token/);
});

describe("a producer's token", () => {
  it('pushes only under its own name and kinds, and the rest is rejected and flagged', async () => {
    const server = await startServer({ producers: [PRODUCER] });
    const events = [
      { type: 'metric' },
      { type: 'metric', source: 'act' },
      { type: 'chat' },
      { type: 'damage', kind: 'data' },
      { type: 'custom', source: 'plugin' },
    ];
    const { body } = await server.post('/v1/events?source=act', events, bearer(PRODUCER.token));
    expect(body).toMatchObject({ stored: 2, rejected: [{ index: 1 }, { index: 2 }, { index: 3 }] });
    expect((await server.all()).map(({ source }) => source)).toEqual(['plugin', 'plugin']);
    expect(server.recorder.audit.list(9)).toMatchObject([
      { actor: 'plugin', action: 'flagged' },
      { action: 'flagged' },
    ]);
  });

  it('reports a gap, but not as a kind that it did not declare', async () => {
    const { post } = await startServer({ producers: [PRODUCER] });
    const { body } = await post('/v1/events', [{ type: 'gap' }, { type: 'gap', kind: 'chat' }], bearer(PRODUCER.token));
    expect(body).toMatchObject({ stored: 1, rejected: [{ index: 1 }] });
  });

  it('gives its name to OTLP and CloudEvents, which keep their own in their data', async () => {
    const { post, all } = await startServer({ producers: [{ ...PRODUCER, suspendOnViolation: true }] });
    const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'engine' } }] };
    const metrics = [{ name: 'fps', gauge: { dataPoints: [{ asDouble: 60 }] } }];
    await post('/v1/metrics', { resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] }, bearer(PRODUCER.token));
    const cloudEvent = { specversion: '1.0', id: '7', source: '/shop', type: 'sale', data: { gil: 5 } };
    await post('/v1/events', cloudEvent, { 'content-type': 'application/cloudevents+json', ...bearer(PRODUCER.token) });
    expect(await all()).toMatchObject([
      { source: 'plugin', data: { resource: { 'service.name': 'engine' } } },
      { source: 'plugin', data: { gil: 5, cloudEvent: { id: '7', source: '/shop' } } },
    ]);
  });

  it("cannot make another producer's batch look like a retry", async () => {
    const { post } = await startServer({ producers: [PRODUCER] });
    const run = { 'afterlog-producer': 'run', 'afterlog-seq': '1' };
    await post('/v1/events', { type: 'metric' }, { ...run, ...bearer(PRODUCER.token) });
    expect((await post('/v1/events', { type: 'chat' }, run)).body.stored).toBe(1);
    expect((await post('/v1/events', { type: 'metric' }, { ...run, ...bearer(PRODUCER.token) })).body.duplicates).toBe(
      1,
    );
  });

  it('is suspended for a violation if so set, across a restart, until the owner resumes it', async () => {
    const first = await startServer({ producers: [{ ...PRODUCER, suspendOnViolation: true }] });
    const push = (events) => postJson(`${first.url}/v1/events`, events, bearer(PRODUCER.token));
    expect((await push([{ type: 'metric' }, { type: 'chat' }])).body.stored).toBe(1);
    const { data } = await first.restart();
    expect(await push({ type: 'metric' })).toMatchObject({ status: 403, body: { error: { code: 'suspended' } } });
    expect((await runInProcess(['producers', '--data', data])).stdout).toMatch(/plugin .* may only push the kinds/);
    await runInProcess(['producers', 'resume', 'plugin', '--data', data]);
    expect((await push({ type: 'metric' })).body.stored).toBe(1);
  });

  it('is made by the owner, and stops working on an open socket once it is removed', async () => {
    const server = await startServer({ token: 'secret' });
    const token = (
      await runInProcess(['producers', 'add', 'radar', '--kinds', 'data', '--data', server.data])
    ).stdout.trim();
    const { send, next } = await openSocket(server.url, { headers: bearer(token) });
    send({ op: 'push', events: [{ type: 'blip' }] });
    expect(await next()).toMatchObject({ stored: 1 });
    await asOwner(server)('removeProducer', { name: 'radar' });
    send({ op: 'push', events: [{ type: 'blip' }] });
    expect(await next()).toMatchObject({ error: { code: 'unauthorized' } });
  });
});
