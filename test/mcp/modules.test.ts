import { describe, expect, test } from 'vitest';
import { MODULES } from '../../src/config/permission-settings.js';
import { TOOLS } from '../../src/tools/catalog.js';
import { runInProcess } from '../support/command-in-process.js';
import { connectMcp, eventually, startServer } from '../support/harness.js';
import { CLIENTS } from './clients.js';

const WRONG_MODULE = 'There is no module "fights". The modules are events, push, combat, packets, recorder.';
const namesIn = (list) => list.map(({ name }) => name);
const toolsOf = (...modules) => namesIn(TOOLS.filter(({ module }) => modules.includes(module)));
const toolsNamedIn = (text) => namesIn(TOOLS).filter((name) => text.match(/\w+/g).includes(name));

describe.each(Object.entries(CLIENTS))('%s', (_, connect) => {
  test('offers only the chosen modules, also after a restart, and leaves other clients alone', async () => {
    const server = await startServer({ token: 'agent-secret', allowMutatingTools: true });
    const { client, call, read } = await connect({ ...server, token: 'agent-secret', modules: 'events,combat' });
    const chosen = toolsOf('events', 'combat');
    expect(namesIn((await client.listTools()).tools)).toEqual(chosen);
    expect(namesIn((await client.listPrompts()).prompts)).toEqual(['review_wipe', 'test_change']);
    expect(namesIn((await client.listResources()).resources)).toEqual(['encounters']);
    expect(client.getInstructions()).toContain('combat_progress');
    expect(chosen).toEqual(expect.arrayContaining(toolsNamedIn(client.getInstructions())));
    await expect(read('afterlog://status')).rejects.toThrow('module recorder');

    const other = await connectMcp(server.url, { authorization: 'Bearer agent-secret' });
    expect(namesIn((await other.client.listTools()).tools)).toContain('recorder_status');

    await server.restart();
    // Over SSE, only the client's timeout ends a call on a stream that it has not yet replaced.
    const { tools } = await eventually(() => client.listTools(undefined, { timeout: 4000 }));
    expect(namesIn(tools)).toEqual(chosen);
    expect(await call('query_events')).toHaveProperty('events');
    await expect(call('recorder_status')).rejects.toMatchObject({
      code: 'unknown_tool',
      message: expect.stringContaining("module recorder, which this client's modules (events,combat) leave out"),
    });
  });
});

test('no choice of modules is pointed at a tool that it lacks', async () => {
  const server = await startServer();
  for (let choice = 1; choice < 2 ** MODULES.length; choice++) {
    const modules = MODULES.filter((_, bit) => choice & (1 << bit));
    const { client, call, read } = await CLIENTS['Streamable HTTP']({ ...server, modules: modules.join() });
    const texts = [client.getInstructions(), (await call('none').catch((error) => error)).message];
    for (const { name } of (await client.listPrompts()).prompts) {
      texts.push((await client.getPrompt({ name, arguments: { action: 'jump' } })).messages[0].content.text);
    }
    const listed = namesIn((await client.listTools()).tools);
    expect(listed, modules.join()).toEqual(expect.arrayContaining(toolsNamedIn(texts.join('\n'))));
    for (const module of modules) expect(toolsOf(module).some((name) => texts[0].includes(name))).toBe(true);
    for (const { uri } of (await client.listResources()).resources) await read(uri);
  }
});

test("a prompt keeps the user's words, even if they name a tool that is not offered", async () => {
  const { client } = await CLIENTS.SSE({ ...(await startServer()), modules: 'events' });
  const { messages } = await client.getPrompt({ name: 'test_change', arguments: { behaviour: 'combat_state works' } });
  expect(messages[0].content.text).toMatch(/"combat_state works".\n1\. Mark/);
});

test('naming a module grants nothing that the permissions withhold', async () => {
  const server = await startServer({ permissions: { modules: { combat: 'off', events: 'deny' } } });
  const { client, call } = await CLIENTS['Streamable HTTP']({ ...server, modules: 'events,combat,recorder' });
  expect(namesIn((await client.listTools()).tools)).toEqual([
    ...toolsOf('events'),
    'recorder_status',
    'archive_import',
  ]);
  expect(client.getInstructions()).not.toContain('combat_');
  for (const name of ['combat_progress', 'query_events', 'events_delete']) {
    await expect(call(name), name).rejects.toMatchObject({ code: 'forbidden' });
  }
});

test.each([
  ['modules=Combat,%20push,', ['push', 'combat']],
  ['modules=combat+push', ['push', 'combat']],
  ['modules=combat&modules=push&modules=combat', ['push', 'combat']],
  ['modules=', MODULES],
])('reads ?%s', async (query, modules) => {
  const server = await startServer({ allowMutatingTools: true });
  const { body } = await server.post(`/mcp?${query}`, { jsonrpc: '2.0', id: 1, method: 'tools/list' });
  expect(namesIn(body.result.tools)).toEqual(toolsOf(...modules));
});

test('every address and revision refuses a wrong module with the right names', async () => {
  const server = await startServer();
  await expect(CLIENTS['Streamable HTTP']({ ...server, modules: 'events,fights' })).rejects.toThrow(MODULES.join(', '));
  const refusal = { status: 400, body: { error: { message: WRONG_MODULE } } };
  const discover = { jsonrpc: '2.0', id: 1, method: 'server/discover' };
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': discover.method };
  expect(await server.post('/mcp?modules=fights', discover, headers)).toMatchObject(refusal);
  const stream = await fetch(`${server.url}/sse?modules=fights`);
  expect({ status: stream.status, body: await stream.json() }).toMatchObject(refusal);
});

test.each([['stdio'], ['setup', 'codex']])('%s refuses a wrong module with the right names', async (...command) => {
  const { code, stdout, stderr } = await runInProcess([...command, '--modules', 'events,fights']);
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining(WRONG_MODULE)]);
});
