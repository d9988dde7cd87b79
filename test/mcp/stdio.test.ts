import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { runCommand, spawnRecorder } from '../support/command.js';
import { eventually, postJson, scratchFolder, startServer } from '../support/harness.js';
import { CLIENTS } from './clients.js';

const env = { AFTERLOG_PORT: '0' };
const line = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
const messagesIn = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text));

/** A data directory whose recorder, if a bridge starts one, ends with the test. */
function dataForBridges() {
  const data = join(scratchFolder(), 'my data');
  onTestFinished(async () => {
    const pid = readAddress(data)?.pid;
    if (!pid) return;
    process.kill(pid);
    await eventually(() => expect(readAddress(data)).toBeUndefined());
    // This waits for the directory's lock.
    await runCommand(['status', '--data', data]);
  });
  return data;
}

test('agents that start together share one recorder, which outlives them', async () => {
  const data = dataForBridges();
  const agents = await Promise.all([1, 2].map(() => CLIENTS.stdio({ data, flags: [] })));
  const { url } = readAddress(data);
  await postJson(`${url}/v1/events`, { type: 'ping' });
  for (const { call, client } of agents) {
    expect((await call('query_events', { types: ['ping'] })).events).toHaveLength(1);
    await client.close();
  }
  expect((await postJson(`${url}/v1/events`, { type: 'ping' })).body.stored).toBe(1);
});

test('starts a recorder when a call finds that the last one has crashed', async () => {
  const data = dataForBridges();
  const first = await spawnRecorder(data);
  const { call } = await CLIENTS.stdio({ data, flags: [] });
  const { streamId } = await call('recorder_status');
  await first.stop('SIGKILL');
  expect(await call('events_wait', { afterId: 0, timeoutMs: 0 })).toMatchObject({ streamId });
  expect(readAddress(data).pid).not.toBe(first.child.pid);
});

test('writes only protocol to standard output, and answers what was piped in before it exits', async () => {
  const data = dataForBridges();
  const input = `not json\n{"no":"message"}\r\n${line(1, 'ping')}${line(2, 'tools/call', { name: 'events_wait', arguments: { types: ['none'], timeoutMs: 50_000 } })}`;
  const { code, stdout, stderr } = await runCommand(['stdio', '--data', data], { input, env });
  expect(code).toBe(0);
  expect(messagesIn(stdout)).toMatchObject([
    { error: { code: -32700 } },
    { error: { code: -32600 } },
    { id: 1, result: {} },
  ]);
  expect(stderr).toContain(readAddress(data).url);
});

test('says why no recorder could be started', async () => {
  const { url } = await startServer();
  const { stdout } = await runCommand(['stdio', '--data', dataForBridges()], {
    input: line(1, 'ping'),
    env: { AFTERLOG_PORT: new URL(url).port },
  });
  expect(messagesIn(stdout)[0].error.message).toContain('the port is in use');
});

test("is an agent, with the agents' token as it now stands", async () => {
  const data = scratchFolder();
  const setToken = (token) => writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ token }));
  setToken('first');
  const server = await startServer({}, data);
  const { client } = await CLIENTS.stdio(server);
  setToken('second');
  server.recorder.configuration.reload();
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toContain('events_wait');
  expect(names).not.toContain('network_opcode_refresh');
});
