import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { eventually, startServer } from '../support/harness.js';
import { CLIENTS, untilParked } from './clients.js';

const LONG_WAIT = { types: ['ping'], afterId: 0, timeoutMs: 50_000 };

describe.each(Object.entries(CLIENTS))('%s', (_, connect) => {
  test('teaches the cursor loop, and offers tools, resources and prompts', async () => {
    const server = await startServer({ token: 'agent-secret' });
    const { client, call, read } = await connect({ ...server, token: 'agent-secret' });
    expect(client.getInstructions()).toMatch(/lastId as the next afterId/);
    expect(client.getInstructions().length).toBeLessThan(2000);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('events_wait');
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toContain('afterlog://status');
    expect((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate).toMatch(/\{id\}$/);
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain('find_packet');

    const { messages } = await client.getPrompt({ name: 'find_packet', arguments: { action: 'jump' } });
    expect(messages[0].content.text).toContain('"jump"');
    await call('events_subscribe', { name: 'raid/ü 1', types: ['ping'] });
    await server.push([{ type: 'ping' }]);
    expect(await read(`afterlog://subscriptions/${encodeURIComponent('raid/ü 1')}`)).toMatchObject({ count: 1 });
    await expect(call('no_such_tööl')).rejects.toMatchObject({ code: 'unknown_tool' });
    await expect(client.request({ method: 'no/such' }, z.object({}))).rejects.toThrow(/Method not found|no method/);
    await expect(read('afterlog://nothing')).rejects.toThrow('afterlog://status');
  });

  test('reports progress while a wait is parked, and then answers it', async () => {
    const server = await startServer();
    const { call } = await connect(server);
    const reports = [];
    const waiting = call('events_wait', LONG_WAIT, { onprogress: ({ progress }) => reports.push(progress) });
    await eventually(() => expect(reports.length).toBeGreaterThan(0));
    await server.push([{ type: 'ping' }]);
    expect(await waiting).toMatchObject({ count: 1, timedOut: false });
    expect(reports[0]).toBeGreaterThan(0);
  });

  test('frees a parked wait when it is cancelled, and another when its client leaves', async () => {
    const server = await startServer();
    const { client, call } = await connect(server);
    const cancel = new AbortController();
    const waits = Promise.allSettled([
      call('events_wait', LONG_WAIT, { signal: cancel.signal }),
      call('events_wait', LONG_WAIT),
    ]);
    await untilParked(server, 2);
    cancel.abort();
    await untilParked(server, 1);
    await client.close();
    await untilParked(server, 0);
    await waits;
  });

  test('answers a parked wait when the recorder stops', async () => {
    const server = await startServer();
    const { call } = await connect(server);
    const waiting = call('events_wait', LONG_WAIT);
    await untilParked(server, 1);
    await server.close();
    expect(await waiting).toMatchObject({ stopping: true, count: 0 });
  });

  test('hints at a subscribed resource and at a change of policy, and at nothing else', async () => {
    const server = await startServer();
    const { client, hints, watch } = await connect(server);
    await watch(['afterlog://status']);
    await eventually(async () => {
      await server.push([{ type: 'ping' }]);
      expect(hints).toContain('afterlog://status');
    });
    expect(new Set(hints)).toEqual(new Set(['afterlog://status']));

    const before = (await client.listTools()).tools.length;
    writeFileSync(server.recorder.configuration.file, '{"allowMutatingTools": true}');
    server.recorder.configuration.reload();
    await eventually(() => expect(hints).toContain('notifications/tools/list_changed'));
    expect((await client.listTools()).tools.length).toBeGreaterThan(before);
  });
});
