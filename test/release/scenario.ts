import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { addResult } from './surface.js';

// A fixed scenario that calls every tool. Releases hold the result keys that it produced, so add events and calls to
// it, but do not change or remove those that are here.

const START = Date.now() - 10 * 60_000;
const at = (seconds, type, data, subject?) => ({ timestamp: START + seconds * 1000, type, subject, data });
const between = (source, target) => ({ sourceId: source, sourceName: source, targetId: target, targetName: target });
const action = (actionName) => ({ actionId: actionName.length, actionName });
const actor = (seconds, name, role, more = {}) =>
  at(seconds, 'actor', { actorId: name, name, role, hp: 1000, maxHp: 1000, ...more });
const WARD = { statusId: 7, statusName: 'Ward' };

const fight = (from, outcome) => [
  actor(from, 'Ann', 'player', { job: 'Paladin', local: true }),
  actor(from, 'Bo', 'player', { job: 'Scholar' }),
  actor(from, 'Sprite', 'pet', { ownerId: 'Bo' }),
  actor(from, 'Ogre', 'npc', { hostile: true }),
  at(from, 'combat_start', { name: 'Ogre' }),
  at(from + 1, 'cast', { ...between('Ann', 'Ogre'), ...action('Slash') }),
  at(from + 1, 'damage', {
    ...between('Ann', 'Ogre'),
    ...action('Slash'),
    amount: 300,
    critical: true,
    directHit: true,
  }),
  at(from + 2, 'damage', { ...between('Sprite', 'Ogre'), ...action('Zap'), amount: 50, periodic: true }),
  at(from + 2, 'miss', { ...between('Ann', 'Ogre'), ...action('Slash'), reason: 'dodge' }),
  at(from + 3, 'status_gain', { ...between('Bo', 'Ann'), ...WARD, stacks: 2, durationMs: 20_000 }),
  at(from + 4, 'cast_start', { ...between('Ogre', 'Ann'), ...action('Pummel'), durationMs: 2000 }),
  at(from + 6, 'cast', { ...between('Ogre', 'Ann'), ...action('Pummel') }),
  at(from + 6, 'absorb', { ...between('Bo', 'Ann'), ...action('Ward'), amount: 100 }),
  at(from + 6, 'damage', { ...between('Ogre', 'Ann'), ...action('Pummel'), amount: 600, hpAfter: 400, maxHp: 1000 }),
  at(from + 7, 'heal', { ...between('Bo', 'Ann'), ...action('Restore'), amount: 700, overheal: 100, hpAfter: 1000 }),
  at(from + 8, 'damage', { ...between('Ogre', 'Ann'), ...action('Pummel'), amount: 1200, overkill: 200, hpAfter: 0 }),
  at(from + 8, 'death', between('Ogre', 'Ann')),
  at(from + 9, 'status_loss', { ...between('Bo', 'Ann'), ...WARD }),
  at(from + 20, 'combat_end', { outcome }),
];

const EVENTS = [
  at(0, 'map_change', { to: 1, name: 'Cave' }),
  at(0, 'party_change', { memberIds: ['Ann', 'Bo'] }),
  ...fight(10, 'wipe'),
  ...fight(100, 'kill'),
  at(200, 'chat', { channel: 'say', sender: 'Ann', message: 'Hello' }),
  at(201, 'chat', { channel: 'party', sender: 'Bo', message: 'Again?' }),
  at(202, 'log', { level: 'Error', logger: 'Plugin', message: 'Failed' }),
  at(203, 'hp_change', { from: 1000, to: 900 }, 'Ann'),
  at(204, 'push', { fps: 60 }, 'perf'),
  at(205, 'push', { fps: 58 }, 'perf'),
];

const PACKETS = ['01 00 2A 00 00 00', '02 00 2A 00 07 00', '03 00 2A 00 09 01'].map((hex) => ({
  type: 'packet',
  data: {
    hex,
    direction: 'receive',
    opcode: 5,
    payloadOffset: 2,
    protocol: 'udp',
    from: '10.0.0.1:7',
    to: '10.0.0.2:8',
  },
}));

const LAYOUT = JSON.stringify({ name: 'Move', fields: [{ name: 'x', type: 'uint', offset: 0, length: 2 }] });

/** Serves an opcode table on loopback for network_opcode_refresh, and returns its URL. */
export async function serveOpcodeTable() {
  const lists = { ServerZoneIpcType: [{ name: 'Move', opcode: 5 }], ClientZoneIpcType: [{ name: 'Jump', opcode: 6 }] };
  const server = createServer((_, response) => response.end(JSON.stringify([{ region: 'CN', version: '1', lists }])));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/opcodes.json`;
}

async function callEventTools(call, server) {
  await call('events_subscribe', { name: 'talk', types: ['chat'], afterId: 0 });
  await call('events_wait', { subscription: 'talk', timeoutMs: 0 });
  await call('events_wait(timeout)', { types: ['chat'], timeoutMs: 1 });
  await call('query_events', { types: ['chat', 'push'], count: 3 });
  await call('query_events(id)', { id: 1 });
  await call('events_stats', { types: ['damage'], field: 'amount', groupBy: 'sourceName', percentiles: [50] });
  await call('events_stats(buckets)', { types: ['damage'], field: 'amount', bucketMs: 60_000 });
  await call('get_state', { types: ['push', 'hp_change'] });
  await call('get_chat_log', { count: 1 });
  await call('get_dalamud_log');
  await call('get_event_config');
  await call('configure_event_collection', { throttleMs: 250 });
  await call('query_push_data', { key: 'perf', count: 1 });
  await call('plugin_data_subscribe', { key: 'perf' });
  await server.push([{ type: 'push', subject: 'perf', data: { fps: 59 } }]);
  await call('plugin_data_poll', { key: 'perf' });
}

async function callCombatTools(call) {
  await call('combat_recording_status');
  await call('combat_recording_list(page)', { count: 1 });
  const { encounters } = await call('combat_recording_list');
  const encounterIds = encounters.map((fight) => fight.encounterId ?? fight.id);
  const [encounterId] = encounterIds;
  await call('combat_recording_configure', { pin: encounterId });
  await call('combat_recording_read', { encounterId, types: ['damage'], count: 2 });
  await call('combat_recording_wait', { encounterId, timeoutMs: 0 });
  await call('analyze_combat_recording', { encounterId });
  for (const metric of ['damage', 'healing', 'taken', 'casts', 'uptime']) {
    await call(`combat_breakdown(${metric})`, { encounterIds: [encounterId], metric });
  }
  await call('combat_breakdown(nested)', { encounterIds, by: 'encounter', thenBy: 'ability' });
  await call('combat_breakdown(buckets)', { encounterIds: [encounterId], bucketMs: 5000, count: 1 });
  await call('combat_deaths', { encounterId });
  await call('combat_state', { encounterId, atMs: 5000 });
  await call('combat_recording_export', { encounterId });
}

async function callPacketTools(call, server) {
  await call('network_opcode_refresh');
  await call('network_opcode_lookup', { count: 1 });
  const { sessionId } = (await call('network_capture_start', { durationSeconds: 600 })).capture;
  await server.push(PACKETS);
  await call('network_capture_stop', { sessionId });
  await call('network_capture_status');
  await call('network_capture_status(one)', { sessionId });
  await call('network_capture_list', { sessionId, count: 2 });
  for (const groupBy of ['opcode', 'flow']) await call(`network_capture_list(${groupBy})`, { sessionId, groupBy });
  await call('network_capture_read', { sessionId, packetId: 1 });
  const fields = [{ name: 'x', type: 'u16', offset: 2 }];
  await call('network_capture_decode', { sessionId, packetId: 1, fields });
  await call('network_capture_decode(table)', { sessionId, fields });
  await call('network_capture_compare', { sessionId, leftPacketId: 1, rightPacketId: 2 });
  await call('network_capture_compare(captures)', { sessionId, rightSessionId: sessionId });
  await call('network_capture_compare(offsets)', { sessionId, opcodes: [5] });
  await call('network_capture_parse', { sessionId, packetId: 1, layout: LAYOUT, schemaName: 'Move' });
  await call('network_packet_schema', { count: 1 });
  await call('network_packet_schema(one)', { name: 'Move', layout: LAYOUT });
}

/** Adds the result keys of every tool and of the JSON routes. Returns the names of the tools that it called. */
export async function addResults(surface, server) {
  const called = new Set();
  /** A label is a tool's name. A word in brackets after it keeps the keys of a different kind of result apart. */
  async function call(label, args = {}) {
    const [tool] = label.split('(');
    const result = await server.call(tool, args);
    called.add(tool);
    addResult(surface, label, result);
    return result;
  }

  addResult(surface, '/v1/events', (await server.post('/v1/events?source=game', [...EVENTS, {}])).body);
  await callEventTools(call, server);
  await callCombatTools(call);
  await callPacketTools(call, server);
  await call('recorder_status');
  await call('recorder_status(types)', { types: ['chat'] });

  addResult(surface, '/v1/tools/(error)', (await server.post('/v1/tools/query_events', { count: -1 })).body);
  for (const path of ['/', '/health']) addResult(surface, path, await (await fetch(server.url + path)).json());
  const { tools } = await (await fetch(`${server.url}/tools`)).json();
  addResult(surface, '/tools', { tools: tools.map((tool) => ({ ...tool, inputSchema: {} })) });
  surface.add('metric', (await (await fetch(`${server.url}/metrics`)).text()).match(/(?<=^# TYPE )\w+/gm));

  const path = join(server.importFolder, 'night.ndjson');
  writeFileSync(path, [...fight(300, 'kill').map((event) => JSON.stringify(event)), '{}'].join('\n'));
  await call('archive_import(dryRun)', { path, dryRun: true });
  await call('archive_import', { path });
  await call('plugin_data_unsubscribe', { key: 'perf' });
  await call('events_unsubscribe', { name: 'talk' });
  await call('events_delete', { types: ['chat'] });
  return called;
}
