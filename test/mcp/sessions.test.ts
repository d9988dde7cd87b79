import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually, startServer } from '../support/harness.js';
import { untilParked } from './clients.js';

const rpc = (method, params, id = 1) => ({ jsonrpc: '2.0', id, method, params });
const wait = (id) => rpc('tools/call', { name: 'events_wait', arguments: { timeoutMs: 50_000 } }, id);
const initialize = (protocolVersion) =>
  rpc('initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } });
const session = (id) => ({ 'mcp-session-id': id });

const send = ({ url }, body, headers) =>
  fetch(`${url}/mcp`, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', ...headers },
  });

/** The text of a session's stream so far. */
async function openStream({ url }, id) {
  const { body } = await fetch(`${url}/mcp`, { headers: session(id) });
  const stream = { text: '', ended: false };
  const write = (text) => {
    stream.text += text;
  };
  void body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write, close: () => void Object.assign(stream, { ended: true }) }));
  return stream;
}

test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])('speaks revision %s', async (revision) => {
  const server = await startServer();
  const { body, headers } = await server.post('/mcp', initialize(revision));
  expect(body.result.protocolVersion).toBe(revision);
  const later = { ...session(headers.get('mcp-session-id')), 'mcp-protocol-version': revision };
  expect((await send(server, { jsonrpc: '2.0', method: 'notifications/initialized' }, later)).status).toBe(202);
  expect((await server.post('/mcp', rpc('ping'), later)).body).toEqual({ jsonrpc: '2.0', id: 1, result: {} });
});

test.each([
  ['missing', {}],
  ['unknown', session('from-an-earlier-run')],
  ['overlong', session('x'.repeat(5000))],
])('serves a call whose session id is %s', async (_, headers) => {
  const server = await startServer();
  const { status, body } = await server.post('/mcp', rpc('tools/call', { name: 'recorder_status' }), headers);
  expect(status).toBe(200);
  expect(JSON.parse(body.result.content[0].text).streamId).toBe(server.recorder.log.streamId);
});

test('tells a client from an earlier run that its lists may be stale', async () => {
  const stream = await openStream(await startServer(), 'from-an-earlier-run');
  await eventually(() => expect(stream.text).toContain('notifications/tools/list_changed'));
});

test("cancels a call, even of id 0, in its own session and not in another's", async () => {
  const server = await startServer();
  const [mine, theirs] = [send(server, wait(0), session('mine')), send(server, wait(0), session('theirs'))];
  await untilParked(server, 2);
  await send(server, { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 0 } }, session('mine'));
  expect((await mine).status).toBe(202);
  await untilParked(server, 1);
  await server.push([{ type: 'ping' }]);
  expect((await (await theirs).json()).result.content[0].text).toContain('"count":1');
});

test('ending a session frees its waits and ends its stream', async () => {
  const server = await startServer();
  const stream = await openStream(server, 'a');
  const waiting = send(server, wait(1), session('a'));
  await untilParked(server, 1);
  await fetch(`${server.url}/mcp`, { method: 'DELETE', headers: session('a') });
  await waiting;
  await untilParked(server, 0);
  await eventually(() => expect(stream.ended).toBe(true));
});

test('forgets an idle client, and keeps one that is listening', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  vi.advanceTimersByTime(1);
  const server = await startServer();
  const subscribe = rpc('resources/subscribe', { uri: 'afterlog://status' });
  for (const id of ['idle', 'listening']) await send(server, subscribe, session(id));
  const listening = await openStream(server, 'listening');
  for (let minute = 0; minute < 32; minute++) {
    vi.advanceTimersByTime(60_000);
    await new Promise((resolve) => setTimeout(resolve, 2));
  }

  const idle = await openStream(server, 'idle');
  listening.text = '';
  await server.push([{ type: 'ping' }]);
  await eventually(() => expect(listening.text).toContain('resources/updated'));
  await server.close();
  await eventually(() => expect(idle.ended).toBe(true));
  expect(idle.text).not.toContain('resources/updated');
});

test('every progress event has an id of its own, from which its call can be told', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const server = await startServer();
  const request = wait('call.1');
  request.params._meta = { progressToken: 1 };
  const responses = [1, 2].map(() => send(server, request, session('a')));
  await untilParked(server, 2);
  vi.advanceTimersByTime(6000);
  await server.push([{ type: 'ping' }]);
  const streams = await Promise.all(responses.map(async (response) => (await response).text()));
  const ids = streams.join('').match(/(?<=^id: ).*/gm);
  expect(ids.length).toBeGreaterThanOrEqual(6);
  expect(new Set(ids).size).toBe(ids.length);
  const resumed = await fetch(`${server.url}/mcp`, { headers: { 'last-event-id': ids.at(-1) } });
  expect(await resumed.text()).toContain('"id":"call.1"');
});

test.each([
  ['no/such', 404],
  ['completion/complete', 404],
  ['resources/subscribe', 404],
  ['ping', 404],
  ['tools/list', 200],
  ['server/discover', 200],
])('under 2026-07-28, %s gives HTTP %i', async (method, expected) => {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method };
  const { status, body } = await (await startServer()).post('/mcp', rpc(method, { _meta }), headers);
  expect([status, body.id, body.error?.code]).toEqual([expected, 1, expected === 404 ? -32601 : undefined]);
});

test('answers a batch with a list', async () => {
  const server = await startServer();
  const { body } = await server.post('/mcp', [
    rpc('ping', {}, 'a'),
    { jsonrpc: '2.0', method: 'notifications/initialized' },
    rpc('nope', {}, 'b'),
  ]);
  expect(body).toMatchObject([
    { id: 'a', result: {} },
    { id: 'b', error: { code: -32601 } },
  ]);
});

test.each([
  ['broken JSON', '{"jsonrpc"', {}, 400, -32700],
  ['JSON that is no message', { hello: 1 }, {}, 400, -32600],
  ['null', 'null', {}, 400, -32600],
  ['an empty batch', [], {}, 400, -32600],
  ['a batch past the limit', Array.from({ length: 101 }, (_, id) => rpc('ping', {}, id)), {}, 400, -32600],
  ['an unknown revision', rpc('ping'), { 'mcp-protocol-version': '1999-01-01' }, 400, -32600],
  ['a form', rpc('ping'), { 'content-type': 'text/plain' }, 415, -32600],
  ['a call without a name', rpc('tools/call', {}), {}, 200, -32602],
  ['a prompt without its argument', rpc('prompts/get', { name: 'find_packet' }), {}, 200, -32602],
  ['an unknown prompt', rpc('prompts/get', { name: 'constructor' }), {}, 200, -32602],
  ['an unknown resource', rpc('resources/subscribe', { uri: 'file:///notes.txt' }), {}, 200, -32002],
  ['a badly escaped resource', rpc('resources/read', { uri: 'afterlog://subscriptions/%zz' }), {}, 200, -32002],
])('refuses %s as JSON-RPC', async (_, body, headers, status, code) => {
  const server = await startServer();
  expect(await server.post('/mcp', body, headers)).toMatchObject({ status, body: { jsonrpc: '2.0', error: { code } } });
});

test('points a client of the older transport to /sse, and refuses a message for a stream that has ended', async () => {
  const server = await startServer();
  const response = await fetch(`${server.url}/mcp`);
  expect([response.status, await response.text()]).toEqual([405, expect.stringContaining('/sse')]);
  expect((await server.post('/messages?sessionId=gone', rpc('ping'))).status).toBe(404);
});
