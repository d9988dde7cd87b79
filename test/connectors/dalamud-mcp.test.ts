import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { dalamudMcpStandIn } from '../support/stand-ins/dalamud-mcp.js';
import { FAILING, recording } from './running.js';

const live = ({ url }, more = {}) => [{ type: 'dalamud-mcp', url, pollMs: 20, ...more }];
const ROWS = {
  events: (n) => ({ type: 'job_change', data: { to: n } }),
  chat: (n) => ({ chatType: 'Party', sender: 'Tarn Oakheart', message: String(n) }),
  log: (n) => ({ level: 'Warning', source: 'Plugin', message: String(n), exception: '' }),
  push: (n) => ({ key: 'score', data: n }),
};
const TYPES = { events: 'job_change', chat: 'chat', log: 'log', push: 'push' };
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const numberOf = ({ data }) => Number(data.to ?? data.message ?? data.value);

function fill(plugin, ring, from, to) {
  for (const n of numbers(from, to)) plugin.add(ring, ROWS[ring](n));
}

const effects = [{ effectType: 3, param0: 0, param1: 0, param2: 0, param3: 0, param4: 0, value: 10 }];
const HIT = { type: 'action_effect', sourceId: 0x10000a01, actionId: 9, targets: [{ targetId: 0x40000b01, effects }] };
const hitsSince = (startedAt, from, to) => numbers(from, to).map((id) => ({ ...HIT, id, timestamp: startedAt + id }));
const endedFight = (id, startedAt, hits) => ({
  encounter: { id: id.repeat(16), startedAt, endedAt: startedAt + 1000, endReason: 'combat_exit' },
  rows: hitsSince(startedAt, 1, hits),
});

async function lookedAgain(plugin) {
  const before = plugin.looks;
  await eventually(() => expect(plugin.looks).toBeGreaterThan(before + 3));
}

/** Resolves once the first look, which takes in what was already there, is over. */
async function connected(options = {}, more = {}) {
  const plugin = await dalamudMcpStandIn(options);
  const recorder = await recording(live(plugin, more));
  await recorder.untilStatus(FAILING);
  await plugin.start();
  await eventually(() => expect(plugin.called).toContain('network_capture_status'));
  return { plugin, ...recorder };
}

test.each([
  ['events', 2000],
  ['chat', 1000],
  ['log', 1000],
  ['push', 2000],
])('the %s ring is stored once through a backlog, an overflow, a restart and a reload', async (ring, size) => {
  const type = TYPES[ring];
  const { plugin, recorder, data, untilCount } = await connected();
  fill(plugin, ring, 1, 900);
  await untilCount(type, 900);
  await recorder.close();
  fill(plugin, ring, 901, 907 + size);
  const again = await recording(live(plugin), data);
  await again.untilCount(type, 900 + size);
  plugin.reload();
  fill(plugin, ring, 5001, 5003);
  await again.untilCount(type, 903 + size);

  const stored = await again.all({ types: [type] });
  expect(stored.map(numberOf)).toEqual([...numbers(1, 900), ...numbers(908, 907 + size), ...numbers(5001, 5003)]);
  expect(stored.filter(({ imported }) => imported)).toEqual([]);
  expect((await again.all({ types: ['gap'] })).map(({ data }) => data)).toMatchObject([
    { missed: 7 },
    { reason: 'DalamudMCP was reloaded, which emptied its buffers.' },
  ]);
  expect([...plugin.called].filter((name) => /poll|start/.test(name))).toEqual([]);
});

test('a reload is noticed even when the new ids have overtaken the old, and a first backlog is imported', async () => {
  const plugin = await dalamudMcpStandIn();
  fill(plugin, 'events', 1, 2);
  await plugin.start();
  const first = await recording(live(plugin));
  await first.untilCount('job_change', 2);
  await first.recorder.close();
  plugin.reload();
  fill(plugin, 'events', 3, 5);
  const { untilCount, all } = await recording(live(plugin), first.data);
  await untilCount('job_change', 5);
  expect((await all({ types: ['job_change'] })).map((event) => event.imported)).toEqual([
    true,
    true,
    undefined,
    undefined,
    undefined,
  ]);
});

test('an outage of the listener is one gap, even if the recorder restarts during it', async () => {
  const { plugin, recorder, data, untilStory } = await connected();
  await plugin.stop();
  await untilStory(['source_up', 'source_down']);
  await recorder.close();
  await plugin.start();
  await (await recording(live(plugin), data)).untilStory(['source_up', 'source_down', 'source_up', 'gap']);
});

test('a fight that cannot be read, or that vanishes unfinished, is a gap and holds up no other', async () => {
  const { plugin, untilStory } = await connected();
  const marks = { types: ['gap', 'combat_start', 'combat_end'] };
  const startedAt = Date.now();
  plugin.load.fights.push(
    { encounter: { id: 'aa'.repeat(16), startedAt, endedAt: startedAt + 1 }, rows: null },
    { encounter: { id: 'bb'.repeat(16), startedAt: startedAt + 2 }, rows: [] },
  );
  await untilStory(['gap', 'combat_start'], marks);
  plugin.load.fights.pop();
  await untilStory(['gap', 'combat_start', 'gap', 'combat_end'], marks);
});

test('a fight that is only in the archives is copied, unless it was there at the first start', async () => {
  const plugin = await dalamudMcpStandIn();
  plugin.load.archives.push(endedFight('aa', Date.now() - 60_000, 5));
  await plugin.start();
  const first = await recording(live(plugin));
  await lookedAgain(plugin);
  await first.recorder.close();
  plugin.load.archives.push(endedFight('bb', Date.now() - 30_000, 600), endedFight('cc', Date.now() - 10_000, 1));
  const { untilCount, all } = await recording(live(plugin), first.data);
  await untilCount('combat_end', 2);
  expect((await all({ types: ['combat_start'] })).map(({ data }) => data.encounterId[0])).toEqual(['b', 'c']);
  await untilCount('damage', 601);
});

test('a running fight that leaves the memory before its archive is written is stored once', async () => {
  const { plugin, untilCount, untilStory } = await connected();
  const archive = endedFight('aa', Date.now(), 2);
  const { id, startedAt } = archive.encounter;
  plugin.load.fights.push({ encounter: { id, startedAt }, rows: archive.rows.slice(0, 1) });
  await untilCount('damage', 1);
  Object.assign(plugin.load, { fights: [], pendingWrites: 1 });
  await lookedAgain(plugin);
  Object.assign(plugin.load, { archives: [archive], pendingWrites: 0 });
  await untilStory(['combat_start', 'damage', 'damage', 'combat_end'], {
    types: ['gap', 'combat_start', 'damage', 'combat_end'],
  });
});

const callsOf = ({ calls }, tool) => calls.filter((name) => name === tool).length;

test("with request logging on, the log is read once a poll, and only other clients' requests are stored", async () => {
  const { plugin, untilCount, all } = await connected({ logsRequests: true });
  const foreign = ['-> tools/call id=9999 tool=get_chat_log', '<- tools/call ok in 3ms'];
  for (const text of foreign) plugin.trace(text);
  await lookedAgain(plugin);
  expect(callsOf(plugin, 'get_dalamud_log')).toBeLessThanOrEqual(plugin.looks + 2);
  await untilCount('log', 2);
  expect((await all({ types: ['log'] })).map(({ data }) => data.message.split('[mcp] ')[1])).toEqual(foreign);
});

test('a page of the log that is cut short by its size is followed by the next in the same poll', async () => {
  const plugin = await dalamudMcpStandIn();
  for (const n of numbers(1, 50)) plugin.add('log', ROWS.log(String(n).repeat(2000)));
  await plugin.start();
  const { untilCount } = await recording(live(plugin, { pollMs: 60_000 }));
  await untilCount('log', 50);
  expect(plugin.looks).toBeLessThanOrEqual(1);
});

test('the list of fights is fetched only when one begins, ends or is archived', async () => {
  const { plugin, untilCount } = await connected();
  const archive = endedFight('aa', Date.now(), 2);
  const fight = { encounter: { ...archive.encounter, endedAt: undefined }, rows: archive.rows.slice(0, 1) };
  plugin.load.fights.push(fight);
  await untilCount('damage', 1);
  fight.rows = archive.rows;
  await untilCount('damage', 2);
  await lookedAgain(plugin);
  expect(callsOf(plugin, 'combat_recording_list')).toBe(2);
  Object.assign(plugin.load, { fights: [archive], archives: [archive] });
  await untilCount('combat_end', 1);
  await lookedAgain(plugin);
  expect(callsOf(plugin, 'combat_recording_list')).toBeLessThanOrEqual(4);
  await untilCount('damage', 2);
});

test('packets that the plugin lost are a gap in the fight, once, through a restart and a reload', async () => {
  const { plugin, recorder, data, untilCount } = await connected();
  const ended = endedFight('aa', Date.now(), 1);
  Object.assign(plugin.load, { droppedPackets: 3 });
  await untilCount('gap', 1);
  const running = { ...ended, encounter: { ...ended.encounter, endedAt: undefined } };
  plugin.load.fights.push(running);
  await untilCount('damage', 1);
  await recorder.close();
  Object.assign(plugin.load, { fights: [ended], droppedPackets: 7, invalidPackets: 1 });
  const { all, call, ...again } = await recording(live(plugin), data);
  await again.untilCount('combat_end', 1);
  expect((await call('combat_recording_list')).encounters).toMatchObject([{ gaps: 1 }]);
  plugin.reload();
  plugin.load.invalidPackets = 2;
  await again.untilCount('gap', 4);
  await lookedAgain(plugin);
  expect((await all({ types: ['gap'] })).map(({ data }) => data.missed)).toEqual([3, 5, undefined, 2]);
});

test('packets that a capture dropped or could not read are a gap', async () => {
  const { plugin, untilCount, all } = await connected();
  plugin.load.capture = { sessionId: 'one', active: true, packets: [], contentionDroppedPackets: 1, invalidPackets: 4 };
  await untilCount('gap', 1);
  expect(await all({ types: ['gap'] })).toMatchObject([{ data: { missed: 5 } }]);
});

test('a finished fight that makes no sense is a gap', async () => {
  const { plugin, untilStory } = await connected();
  plugin.load.fights.push({ encounter: { id: 'aa'.repeat(16), startedAt: 'soon', endedAt: Date.now() }, rows: [] });
  await untilStory(['source_up', 'gap']);
});

test.each(['events', 'push'])('without a stream id, a reload shows in the %s ring falling behind', async (ring) => {
  const { plugin, untilCount, untilStory } = await connected({ lowerCase: true });
  const type = TYPES[ring];
  fill(plugin, ring, 1, 2);
  await untilCount(type, 2);
  plugin.reload();
  fill(plugin, ring, 3, 3);
  await untilStory(['source_up', type, type, 'gap', type]);
});

test('a row without an id is counted once', async () => {
  const { plugin, untilStatus, status } = await connected();
  plugin.add('push', { ...ROWS.push(1), id: null });
  await untilStatus({ rejected: 1 });
  await lookedAgain(plugin);
  expect((await status()).rejected).toBe(1);
});

test('the lower-case dialect without events_wait is read too', async () => {
  const { plugin, untilCount, all } = await connected({ lowerCase: true });
  fill(plugin, 'events', 1, 1200);
  await untilCount('job_change', 1200);
  expect((await all({ kinds: ['state'] })).map(numberOf)).toEqual(numbers(1, 1200));
});

test('a fight is copied as it runs, once, across a restart of the recorder', async () => {
  const { plugin, recorder, data, untilCount } = await connected();
  const [id, startedAt] = ['ab'.repeat(16), Date.now()];
  const fight = { encounter: { id, startedAt }, rows: hitsSince(startedAt, 1, 600) };
  plugin.load.fights.push(fight);
  await untilCount('damage', 600);
  await recorder.close();
  plugin.add('events', { type: 'combat_start', data: { inCombat: true } });
  fight.rows.push(...hitsSince(startedAt, 601, 700));
  Object.assign(fight.encounter, { endedAt: startedAt + 701, endReason: 'combat_exit' });
  fill(plugin, 'chat', 1, 1);
  const again = await recording(live(plugin), data);
  await again.untilCount('chat', 1);
  expect((await again.call('combat_recording_list')).encounters).toMatchObject([{ id, endReason: 'combat_exit' }]);
  expect((await again.call('combat_breakdown', { encounterIds: [id], metric: 'damage' })).total).toBe(7000);
});

test('the packets of a capture are copied whole, and one that is replaced unread is a gap', async () => {
  const { plugin, untilStory, all } = await connected();
  const bytes = Buffer.from(numbers(1, 2500));
  const facts = {
    timestamp: '2026-01-10T20:00:00.1230000+00:00',
    direction: 'receive',
    opcode: 7,
    declaredLength: 3000,
  };
  const packets = [{ ...facts, layout: 'zone_received_ipc_header16', bytes }];
  plugin.load.capture = { sessionId: 'one', active: true, packets };
  await untilStory(['source_up', 'packet']);
  plugin.load.capture = { sessionId: 'two', active: false, packets };
  await untilStory(['source_up', 'packet', 'gap', 'packet']);
  expect((await all({ types: ['packet'] }))[0]).toMatchObject({
    timestamp: Date.UTC(2026, 0, 10, 20, 0, 0, 123),
    data: { opcode: 7, length: 3000, payloadOffset: 16, base64: bytes.toString('base64') },
  });
});

test('garbage and oversized rows are counted, and a __proto__ key stays data', async () => {
  const { plugin, untilCount, untilStatus, all } = await connected();
  plugin.spoiled.set('get_chat_log', '{"lines":');
  plugin.add('events', { type: 7 });
  plugin.add('push', { key: 'big', data: 'x'.repeat(300_000) });
  plugin.add('push', { key: '__proto__', data: JSON.parse('{"__proto__":{"polluted":1}}') });
  await untilCount('push', 1);
  await untilStatus({ connected: true, rejected: 3 });
  expect(JSON.stringify((await all({ types: ['push'] }))[0].data)).toBe('{"__proto__":{"polluted":1}}');
});

test('a reply past the size limit is counted, and is no outage', async () => {
  const { plugin, untilStatus, untilStory } = await connected();
  plugin.spoiled.set('get_chat_log', 'x'.repeat(17 << 20));
  await untilStatus({ rejected: 1, lastError: expect.stringContaining('larger than 16 MiB') });
  fill(plugin, 'chat', 1, 1);
  await untilStory(['source_up', 'chat']);
});

test('a token is blanked out where the source echoes it', async () => {
  const token = 'moonlit-heron-42';
  const { plugin, untilCount, all } = await connected({ token }, { token });
  plugin.add('log', ROWS.log(`listening with ${token}`));
  await untilCount('log', 1);
  expect((await all({ types: ['log'] }))[0].data.message).toBe('listening with [secret]');
});
