import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CLIENTS } from '../mcp/clients.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, scratchFolder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { asOwner, bearer, reconfigure, releasedDirectory, startConfigured } from './support.js';

const PRODUCER = { name: 'plugin', token: 'plugin-token', kinds: ['data'] };
const PATHS = ['/v1/tools/get_chat_log', '/v1/events', '/v1/logs', '/v1/metrics', '/v1/traces', '/mcp', '/messages'];

async function expectRefusedEverywhere({ url, post }, token) {
  const replies = await Promise.all([
    ...PATHS.flatMap((path) => [post(path, {}, bearer(token)), post(`${path}?token=${token}`, {})]),
    ...['/health', '/metrics', '/tools', '/sse', '/mcp'].map((path) => fetch(url + path, { headers: bearer(token) })),
    post(`/v1/tools/get_chat_log?token=${token}&token=${token}`, {}),
    post('/v1/tools/get_chat_log', {}, { authorization: token }),
    post('/v1/tools/get_chat_log', {}, { authorization: `Token ${token}` }),
  ]);
  expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 401));
  await expect(openSocket(url, { headers: bearer(token) })).rejects.toThrow(/401/);
  expect((await post('/v1/tools/get_chat_log', {})).status).toBe(200);
}

describe('a revoked token is refused on every route', () => {
  it('after the last producer is removed, and after a restart', async () => {
    const server = await startServer();
    const { token } = await asOwner(server)('addProducer', { name: 'radar', kinds: ['data'] });
    await asOwner(server)('removeProducer', { name: 'radar' });
    await expectRefusedEverywhere(server, token);
    await server.close();
    await expectRefusedEverywhere(await startServer({}, server.data), token);
  });

  it.each([{ producers: [PRODUCER] }, { token: PRODUCER.token }])(
    'after %j is edited out, also by a backup',
    async (settings) => {
      const server = await startConfigured(settings);
      reconfigure(server, {});
      await expectRefusedEverywhere(server, PRODUCER.token);
      const directory = scratchFolder();
      await asOwner(server)('backup', { directory });
      await expectRefusedEverywhere(await startServer({}, directory), PRODUCER.token);
    },
  );

  it('after a restart without the flag that gave it', async () => {
    const { close, data } = await startServer({ token: 'secret' });
    await close();
    await expectRefusedEverywhere(await startServer({}, data), 'secret');
  });

  it('if release 0.1.0 removed its producer', async () => {
    await expectRefusedEverywhere(await startServer({}, releasedDirectory()), 'revoked');
  });
});

it('ignores a placeholder token where there has never been one', async () => {
  const { post } = await startServer();
  expect((await post('/v1/events', { type: 'note' }, bearer('none'))).status).toBe(200);
});

describe('revoking a token ends what it has open:', () => {
  async function revokeWhileParked(server) {
    await eventually(() => expect(server.recorder.log.parkedWaits).toBe(1));
    reconfigure(server, { token: 'new' });
    await server.push([{ type: 'note' }]);
  }

  it('a wait over HTTP', async () => {
    const server = await startConfigured({ token: 'old' });
    const waiting = server.post('/v1/tools/events_wait', {}, bearer('old'));
    await revokeWhileParked(server);
    expect(await waiting).toMatchObject({ status: 401, body: { error: { code: 'unauthorized' } } });
  });

  it.each(['Streamable HTTP', '2026-07-28 over HTTP'])('a wait over %s', async (transport) => {
    const server = await startConfigured({ token: 'old' });
    const { call } = await CLIENTS[transport]({ ...server, token: 'old' });
    const outcome = call('events_wait').catch((error) => error.message);
    await revokeWhileParked(server);
    expect(await outcome).toMatch(/unauthorized|401/i);
  });

  it('an event stream', async () => {
    const server = await startConfigured({ token: 'old' });
    const stream = await fetch(`${server.url}/sse?token=old`);
    reconfigure(server, { token: 'new' });
    await expect(stream.text()).rejects.toThrow(/terminated/);
  });

  it('a follow', async () => {
    const server = await startConfigured({ token: 'old' });
    const { send, next } = await openSocket(server.url, { headers: bearer('old') });
    send({ op: 'follow' });
    await next();
    await revokeWhileParked(server);
    expect(await next()).toMatchObject({ op: 'error', error: { code: 'unauthorized' } });
  });

  it('a call that waits for approval', async () => {
    const permissions = { modules: { events: 'ask' } };
    const server = await startConfigured({ token: 'old', permissions });
    const asking = server.post('/v1/tools/events_subscribe', { name: 'a' }, bearer('old'));
    const pending = async () => (await asOwner(server)('approvals')).approvals;
    await eventually(async () => expect(await pending()).toHaveLength(1));
    reconfigure(server, { token: 'new', permissions });
    expect((await asking).status).toBe(401);
    expect(await pending()).toEqual([]);
  });

  it("the last producer's socket", async () => {
    const server = await startConfigured({ producers: [PRODUCER] });
    const { send, next } = await openSocket(server.url, { headers: bearer(PRODUCER.token) });
    reconfigure(server, {});
    for (const message of [{ op: 'push', events: [{ type: 'chat' }] }, { op: 'follow' }]) {
      send(message);
      expect(await next()).toMatchObject({ error: { code: 'unauthorized' } });
    }
  });
});

describe('a suspended producer starts afresh when it is added again', () => {
  const settings = { producers: [{ ...PRODUCER, suspendOnViolation: true }] };
  const statusOfPush = async ({ post }, token, type = 'blip') =>
    (await post('/v1/events', { type }, bearer(token))).status;

  async function suspended() {
    const server = await startConfigured(settings);
    await statusOfPush(server, PRODUCER.token, 'chat');
    expect(await statusOfPush(server, PRODUCER.token)).toBe(403);
    return server;
  }

  it('by command', async () => {
    const server = await suspended();
    await runInProcess(['producers', 'remove', 'plugin', '--data', server.data]);
    const { stdout } = await runInProcess(['producers', 'add', 'plugin', '--kinds', 'data', '--data', server.data]);
    expect(await statusOfPush(server, stdout.trim())).toBe(200);
  });

  it('in the file, with the same token', async () => {
    const server = await suspended();
    reconfigure(server, {});
    reconfigure(server, settings);
    expect(await statusOfPush(server, PRODUCER.token)).toBe(200);
  });

  it('in the file, with a new token, while no recorder runs', async () => {
    const { close, data } = await suspended();
    await close();
    writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ producers: [{ ...PRODUCER, token: 'new' }] }));
    expect(await statusOfPush(await startServer({}, data), 'new')).toBe(200);
  });
});
