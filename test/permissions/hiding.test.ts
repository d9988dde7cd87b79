import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { BOSS, chatLine, damageLine, TANK, victoryLine, zoneLine } from '../support/act-lines.js';
import { connectMcp, eventually, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { asAgent, reconfigure } from './support.js';

const SECRET = 'marmalade';
const fightWith = (...chat) =>
  `${[zoneLine(0), damageLine(1000, TANK, BOSS, 500), ...chat, chatLine(3000, 'Mira', 'public', '000A'), victoryLine(4000)].join('\n')}\n`;

/** All that an agent can be told, with the figures that only show that something else was stored taken out. */
async function everythingSeen(server) {
  const call = asAgent(server);
  const filters = [
    {},
    { contains: SECRET },
    { where: ['channel = tell'] },
    { where: ['raw ~ marm'] },
    { where: ['sender != x'] },
  ];
  const seen = [];
  for (const filter of filters) {
    const wide = { ...filter, includeImported: true };
    seen.push((await call('query_events', wide)).events);
    seen.push((await call('events_wait', { ...wide, afterId: 0, timeoutMs: 0 })).events);
    seen.push((await call('events_wait', { ...filter, afterId: 0, timeoutMs: 0 })).skippedImported);
    seen.push((await call('get_state', { ...wide, kinds: ['chat'] })).events);
    seen.push((await call('events_stats', { ...wide, groupBy: ['sender', 'message', 'channel', 'raw'] })).groups);
    const { lines, chatTypes, bufferSize } = await call('get_chat_log', filter);
    seen.push(lines, chatTypes, bufferSize);
    seen.push(await call('query_sql', { ...filter, sql: 'SELECT * EXCLUDE (id) FROM chat' }));
  }
  seen.push(await call('query_sql'));
  for (const sql of [
    'SELECT data FROM events',
    'SELECT outgoing FROM chat',
    'FROM chats',
    'SELECT message::INT FROM chat',
  ]) {
    const answer = await call('query_sql', { sql, kinds: ['chat'] }).catch(({ message }) => message);
    seen.push(answer);
  }
  const status = await call('recorder_status');
  seen.push(
    status.events,
    status.types.map(({ type, count, fields }) => [type, count, fields]).sort(),
    status.disk.kinds.chat.count,
  );
  seen.push((await call('get_event_config')).bufferSize, (await call('combat_recording_read')).events);
  const exported = readFileSync((await call('combat_recording_export')).path, 'utf8');
  seen.push(exported.includes(SECRET));
  return JSON.stringify(seen, (key, value) =>
    ['id', 'encounterId', 'subject', 'eventCount'].includes(key) ? undefined : value,
  );
}

describe.each([
  ['a tell, by default', {}, [chatLine(2000, 'Stranger', SECRET, '000D'), chatLine(2000, 'Stranger', SECRET, '000C')]],
  [
    'a channel that the owner names',
    { permissions: { hiddenChannels: ['Party'] } },
    [chatLine(2000, 'Friend', SECRET, '000E')],
  ],
])('%s', (_, settings, lines) => {
  it('leaves every filter, grouping, status and export as if it had not been said', async () => {
    const [withIt, without] = [await startServer(settings), await startServer(settings)];
    await withIt.importBytes(fightWith(...lines), { keepRaw: true });
    await without.importBytes(fightWith(), { keepRaw: true });
    expect(await withIt.all({ contains: SECRET })).toHaveLength(lines.length);
    const seen = await everythingSeen(withIt);
    expect(seen).toContain('public');
    expect(seen).toBe(await everythingSeen(without));
  });
});

it('wakes neither a wait nor a follower for a tell, however it is spelled', async () => {
  const server = await startServer();
  const { call } = await connectMcp(server.url);
  const { send, next } = await openSocket(server.url);
  send({ op: 'follow' });
  await next();
  const waiting = call('events_wait');
  await eventually(() => expect(server.recorder.log.parkedWaits).toBe(2));
  await server.push([
    { type: 'chat', data: { channel: 'Tell' } },
    { type: 'chat', data: { chatType: 'TellIncoming' } },
    { type: 'chat', kind: 'log', data: { channel: 'tell' } },
    { type: 'whisper', kind: 'chat', data: { channel: 'tell' } },
  ]);
  await server.push([{ type: 'note' }]);
  expect([(await waiting).events, (await next()).events]).toMatchObject([[{ type: 'note' }], [{ type: 'note' }]]);
});

it('hides a kind at once, with the archives made of it', async () => {
  const server = await startServer();
  const { encounters } = await server.importBytes(fightWith());
  const call = asAgent(server);
  reconfigure(server, { permissions: { hiddenKinds: ['combat'] } });
  expect((await call('events_stats', { groupBy: ['type'] })).groups.map(({ key }) => key.type).sort()).toEqual([
    'chat',
    'map_change',
  ]);
  expect((await call('combat_recording_list')).encounters).toEqual([]);
  await expect(call('combat_deaths', { encounterId: encounters[0] })).rejects.toMatchObject({ code: 'not_found' });
  expect((await server.call('combat_recording_list')).encounters).toHaveLength(1);
});

it('does not quote a damaged line to an agent, since it may be a tell', async () => {
  const server = await startServer();
  const torn = chatLine(2000, 'Stranger', SECRET, '000D').slice(10);
  await server.importBytes(fightWith(torn));
  await server.push([{ type: 'chat', timestamp: SECRET }]);
  const errors = async (call) => (await call('recorder_status')).sources.map(({ lastError }) => lastError).sort();
  expect(await errors(server.call)).toEqual([expect.stringContaining(SECRET), expect.stringContaining(SECRET)]);
  expect(await errors(asAgent(server))).toEqual([
    '"timestamp" must be Unix ms or ISO 8601, not … (the rest is for the owner, as it may quote hidden text)',
    expect.stringMatching(/^line 3: [^"]*$/),
  ]);
});
