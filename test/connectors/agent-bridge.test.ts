import { expect, test } from 'vitest';
import { eventually, startServer } from '../support/harness.js';
import { agentBridgeStandIn } from '../support/stand-ins/agent-bridge.js';
import { hears, messagesOf, stores } from '../support/stored.js';

const settingsFor = ({ url }, more = {}) => ({
  throttleMs: 0,
  connectors: [{ type: 'agent-bridge', url, pollMs: 10, ...more }],
});
const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const logLine = (text, level = 'INF') => `2026-03-01 18:00:00.123 +01:00 [${level}] [Radar] ${text}\n`;

async function recording(more = {}) {
  const bridge = await agentBridgeStandIn();
  const game = bridge.launch(41);
  await bridge.start();
  const afterlog = await startServer(settingsFor(bridge, more));
  await stores(afterlog, ['login_change'], [{}]);
  return { bridge, game, afterlog };
}

test('through restarts, a reload and an overflow, each line is stored once and each loss is a gap', async () => {
  const bridge = await agentBridgeStandIn();
  let afterlog = await startServer(settingsFor(bridge));
  await eventually(() => expect(afterlog.warnings.join()).toContain('cannot be reached'));
  const game = bridge.launch(41);
  game.say('first');
  await bridge.start();
  await hears(afterlog, 'first');

  await bridge.stop();
  await stores(afterlog, ['source_down'], [{}]);
  game.say('while the utility was down');
  await bridge.start();
  await hears(afterlog, 'while the utility was down');

  // The new ring is already past the old cursor, which the chat feed itself does not show.
  game.reload();
  for (const message of numbered('reloaded', 5)) game.say(message);
  await hears(afterlog, 'reloaded4');

  for (const message of numbered('flood', 600)) game.say(message);
  await hears(afterlog, 'flood599');

  await afterlog.close();
  game.say('while the recorder was down');
  afterlog = await afterlog.restart();
  await hears(afterlog, 'while the recorder was down');

  expect(await messagesOf(afterlog, { includeImported: false })).toEqual([
    'first',
    'while the utility was down',
    ...numbered('reloaded', 5),
    ...numbered('flood', 600).slice(88),
    'while the recorder was down',
  ]);
  expect((await afterlog.all({ types: ['gap'] })).map(({ data }) => data)).toMatchObject([
    { from: expect.any(Number) },
    { reason: 'The plugin was reloaded.' },
    { missed: 88 },
    { from: expect.any(Number) },
  ]);
  expect(await afterlog.all({ types: ['login_change'] })).toHaveLength(1);
  expect([...bridge.methods]).toEqual(['GET']);
});

test('a reload between the listing and the read stores nothing twice', async () => {
  const { bridge, game, afterlog } = await recording();
  game.say('old');
  await hears(afterlog, 'old');
  bridge.intercept = (feed) => {
    if (feed !== 'chat') return;
    bridge.intercept = () => undefined;
    game.reload();
    for (const message of numbered('new', 3)) game.say(message);
  };
  await hears(afterlog, 'new0');
  expect(await messagesOf(afterlog)).toEqual(['old', ...numbered('new', 3)]);
});

test('what is already there at the first start is imported', async () => {
  const bridge = await agentBridgeStandIn();
  const game = bridge.launch(41);
  game.say('psst', { typeId: 12, typeName: 'TellOutgoing' });
  bridge.log = logLine('earlier');
  await bridge.start();
  await stores(
    await startServer(settingsFor(bridge)),
    ['chat', 'log'],
    [
      { imported: true, data: { channel: 'tell', outgoing: true } },
      { imported: true, data: { message: 'earlier' } },
    ],
  );
});

test('two game clients are two sources, and share one log', async () => {
  const { bridge, game, afterlog } = await recording();
  const second = bridge.launch(42);
  game.say('one');
  second.say('two');
  bridge.log = logLine('shared');
  await stores(afterlog, ['log'], [{ source: 'agent-bridge' }]);
  await hears(afterlog, 'two');
  bridge.clients.shift();
  second.say('still two');
  await hears(afterlog, 'still two');
  expect(await messagesOf(afterlog, { sources: ['agent-bridge'] })).toEqual(['one']);
  expect(await messagesOf(afterlog, { sources: ['agent-bridge/2'] })).toEqual(['two', 'still two']);
  await stores(afterlog, ['gap', 'source_down'], [{ type: 'gap', source: 'agent-bridge' }]);
});

test('the log is followed past a stack trace, an endless line and a replacement that outgrew the cursor', async () => {
  const bridge = await agentBridgeStandIn();
  bridge.launch(41);
  bridge.log = logLine('start');
  await bridge.start();
  const afterlog = await startServer(settingsFor(bridge));
  await stores(afterlog, ['log'], [{}]);
  bridge.log += `${logLine('boom', 'ERR')}   at Draw()\n   at Tick()\n${logLine('x'.repeat(2_500_000))}${logLine('after')}`;
  await stores(afterlog, ['log'], [{}, {}, {}]);
  bridge.log = `new layout\n${'\n'.repeat(900)}${logLine('y'.repeat(2_600_000))}${logLine('fresh')}`;
  await stores(
    afterlog,
    ['log', 'gap'],
    [
      { data: { message: 'start' } },
      {
        timestamp: Date.UTC(2026, 2, 1, 17, 0, 0, 123),
        data: { level: 'error', logger: 'Radar', exception: '   at Draw()\n   at Tick()' },
      },
      { data: { message: 'after' } },
      { type: 'gap' },
      { data: { message: 'new layout' } },
      { data: { message: 'fresh' } },
    ],
  );
  expect(JSON.stringify(await afterlog.all())).not.toContain('private-name');
});

test("changes of the situation become the collector's events, and a loading screen swallows none", async () => {
  const { game, afterlog } = await recording();
  const { situation } = game;
  const wolf = { entityId: 0x4000_0001, name: 'Wolf', kind: 'BattleNpc', distance: 4 };
  Object.assign(situation, {
    activeConditions: ['InCombat'],
    target: { gameObject: wolf, currentHp: 50, maxHp: 50 },
    nearbyObjects: [wolf],
  });
  situation.character.currentHp = 820;
  await stores(
    afterlog,
    ['combat_start', 'hp_change', 'combat_damage', 'target_change', 'nearby_enemy'],
    [
      { kind: 'combat', data: { inCombat: true, mark: 'flag' } },
      { kind: 'state', data: { from: 900, to: 820, max: 900 } },
      { data: { source: 'player', amount: 80 } },
      { data: { from: null, to: wolf.entityId, name: 'Wolf' } },
      { data: { added: [wolf.entityId], count: 1 } },
    ],
  );
  game.situation = {
    available: false,
    client: { loggedIn: true, territoryType: 0 },
    activeConditions: ['BetweenAreas'],
  };
  await stores(afterlog, ['combat_end'], [{}]);
  game.situation = { ...situation, client: { loggedIn: true, territoryType: 133 }, activeConditions: [] };
  await stores(afterlog, ['map_change'], [{ data: { to: 132 } }, { data: { from: 132, to: 133 } }]);
  await stores(afterlog, ['login_change', 'hp_change'], [{}, {}]);
});

test('garbage, oversized replies and hostile keys are counted, and recording goes on', async () => {
  const { bridge, game, afterlog } = await recording();
  const replies = ['<html>', `"${'x'.repeat(17 << 20)}"`, '{"receipt":{"__proto__":{"nextCursor":0,"entries":[]}}}'];
  bridge.intercept = (feed) => (feed === 'chat' && replies.length > 0 ? [200, replies.shift()] : undefined);
  game.say(null);
  game.say('z'.repeat(300_000));
  game.say('fine');
  await hears(afterlog, 'fine');
  expect(await messagesOf(afterlog)).toEqual(['fine']);
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 5 }]);
});

test('a frozen utility or a failing pipe is an outage, and is outlasted', async () => {
  const { bridge, game, afterlog } = await recording({ timeoutMs: 1500 });
  for (const [index, reply] of [['hang'], [502, { detail: 'Pipe broken' }]].entries()) {
    bridge.intercept = () => reply;
    await stores(afterlog, ['source_down'], Array(index + 1).fill({}));
    bridge.intercept = () => undefined;
    game.say(`back ${index}`);
    await hears(afterlog, `back ${index}`);
  }
  await stores(
    afterlog,
    ['gap'],
    [
      { data: { reason: expect.stringContaining('did not answer') } },
      { data: { reason: expect.stringContaining('Pipe broken') } },
    ],
  );
});

test('an unreadable list of bridges is counted, and is an outage only if it persists', async () => {
  const { bridge, game, afterlog } = await recording();
  bridge.rawListings.push('<html>', '{}');
  game.say('fine', { typeName: null });
  await hears(afterlog, 'fine');
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 2 }]);
  expect(await afterlog.all({ types: ['source_down', 'gap'] })).toEqual([]);
  bridge.rawListings.push(...Array(4).fill('<html>'));
  await stores(afterlog, ['source_down'], [{ data: { reason: expect.stringContaining('lists no bridges') } }]);
});

test('each game client gets a gap for an outage, and for a time in which it alone did not answer', async () => {
  const { bridge, game, afterlog } = await recording();
  bridge.launch(42);
  await stores(afterlog, ['login_change'], [{}, {}]);
  await bridge.stop();
  await stores(afterlog, ['source_down'], [{}]);
  await bridge.start();
  const outage = [{ source: 'agent-bridge' }, { source: 'agent-bridge/2' }];
  await stores(afterlog, ['gap'], outage);
  const refusals = Array(3).fill([502, { detail: 'Pipe broken' }]);
  bridge.intercept = (feed, client) => (feed === 'chat' && client === game ? refusals.shift() : undefined);
  await stores(afterlog, ['gap'], [...outage, { source: 'agent-bridge' }]);
});
