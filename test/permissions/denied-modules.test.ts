import { describe, expect, it } from 'vitest';
import { CLIENTS } from '../mcp/clients.js';
import { eventually, readAll, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { asAgent, fightAround, reconfigure, startConfigured } from './support.js';

const packet = { type: 'packet', data: { direction: 'receive', opcode: 1, hex: '01FF' } };
const EVENTS = {
  packets: [packet, { ...packet, kind: 'data' }, { type: 'frame', kind: 'packet' }],
  combat: [...fightAround(), { type: 'damage', kind: 'data' }, { type: 'parry', kind: 'combat' }],
  push: [
    { type: 'push', subject: 'key' },
    { type: 'push', kind: 'state' },
  ],
};
const typesOf = (events) => events.map(({ type }) => type);

describe.each(Object.keys(EVENTS))('the events of the module %s', (module) => {
  it.each(['deny', { read: 'deny' }])('are hidden from every reader by %j', async (rule) => {
    const server = await startServer();
    const call = asAgent(server);
    await call('events_subscribe', { name: 'all' });
    const { send, next } = await openSocket(server.url);
    send({ op: 'follow' });
    await next();
    const waiting = call('events_wait');
    await eventually(() => expect(server.recorder.log.parkedWaits).toBe(2));
    reconfigure(server, { permissions: { modules: { [module]: rule } } });
    await server.push(EVENTS[module]);
    await server.push([{ type: 'note' }]);

    const status = await call('recorder_status');
    const params = { uri: 'afterlog://subscriptions/all' };
    const { body } = await server.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'resources/read', params });
    const seen = [
      (await waiting).events,
      (await next()).events,
      await readAll(call),
      (await call('get_state', { kinds: ['data', 'state', 'combat', 'packet'] })).events,
      (await call('events_stats', { groupBy: ['type'] })).groups.map(({ key }) => key),
      JSON.parse(body.result.contents[0].text).events,
      status.types,
    ];
    expect(seen.map(typesOf)).toEqual(seen.map(() => ['note']));
    expect(status).toMatchObject({ events: 1, disk: { encounters: { count: 0 }, captures: { count: 0 } } });
    expect((await call('get_event_config')).bufferSize).toBe(1);
    expect(typesOf(await server.all())).toEqual(expect.arrayContaining(typesOf(EVENTS[module])));
  });

  it('stay readable under off, ask and a denial of changes, and off says so', async () => {
    const server = await startServer();
    await server.push(EVENTS[module]);
    for (const rule of ['off', 'ask', { change: 'deny' }]) {
      reconfigure(server, { permissions: { modules: { [module]: rule } } });
      expect(await readAll(asAgent(server))).toEqual(await server.all());
    }
    expect(server.warnings).toEqual([expect.stringMatching(`modules.${module}.*only unlists.*"deny"`)]);
  });
});

it("gives a denied module's events to a tool that has a rule of its own, and to no other", async () => {
  const tools = { combat_recording_read: 'allow', query_events: 'allow' };
  const server = await startConfigured({ permissions: { modules: { combat: 'deny', push: 'deny' }, tools } });
  await server.push(fightAround(EVENTS.push));
  expect((await asAgent(server)('combat_recording_read')).events).toHaveLength(3);
  expect(await readAll(asAgent(server))).toEqual([]);
});

it("does not let a module's changing tools read what is denied", async () => {
  const server = await startConfigured({
    permissions: { modules: { combat: { read: 'deny' }, push: { read: 'deny' } } },
  });
  const call = asAgent(server);
  await call('plugin_data_subscribe', { key: 'key' });
  await server.push(fightAround(EVENTS.push));
  expect(await call('plugin_data_poll', { key: 'key' })).toMatchObject({ entries: [], pending: 0 });
  await expect(call('combat_recording_export')).rejects.toMatchObject({ code: 'not_found' });
});

it('does not announce a fight that is hidden', async () => {
  const server = await startConfigured({ permissions: { modules: { combat: 'deny' } } });
  const { watch, hints, client } = await CLIENTS['Streamable HTTP'](server);
  await watch(['afterlog://status', 'afterlog://encounters']);
  await server.push(fightAround());
  await eventually(() => expect(hints).toContain('afterlog://status'));
  await client.ping();
  expect(hints).not.toContain('afterlog://encounters');
});
