import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually, startServer } from '../support/harness.js';
import { failure, success, TOKEN, xivMcpStandIn } from '../support/stand-ins/xiv-mcp.js';
import { stores } from '../support/stored.js';

const settingsFor = ({ url }, more = {}) => ({
  throttleMs: 0,
  connectors: [{ type: 'xiv-mcp', url, token: TOKEN, pollMs: 10, slowPollMs: 10, approvalMs: 60_000, ...more }],
});
const sale = (item, hoursAgo = 0) => ({
  when: new Date(Date.now() - hoursAgo * 3_600_000).toISOString(),
  item,
  quantity: 1,
  gil: 50,
});
const callsOf = ({ calls }, tool) => calls.filter((name) => name === tool).length;

async function polledAgain(plugin) {
  const before = callsOf(plugin, 'get_game_status');
  await eventually(() => expect(callsOf(plugin, 'get_game_status')).toBeGreaterThan(before + 2));
}

async function recording(more = {}, prepare = (_plugin) => {}) {
  const plugin = await xivMcpStandIn();
  prepare(plugin);
  await plugin.start();
  const afterlog = await startServer(settingsFor(plugin, more));
  await polledAgain(plugin);
  return { plugin, game: plugin.game, afterlog };
}

test('through restarts and a reload, each sale and change is stored once and each outage is a gap', async () => {
  const plugin = await xivMcpStandIn();
  const { get_sales: sales, get_character: character } = plugin.game;
  sales.notices.push(sale('Old Boot', 5));
  let afterlog = await startServer(settingsFor(plugin));
  await eventually(() => expect(afterlog.warnings).not.toEqual([]));
  await plugin.start();
  await stores(afterlog, ['sale'], [{ imported: true }]);

  await plugin.stop();
  await stores(afterlog, ['source_down'], [{}]);
  const twin = sale('Ingot');
  sales.notices.push(twin, twin);
  character.hp.current = 700;
  await plugin.start();
  await stores(afterlog, ['sale'], [{}, {}, {}]);

  plugin.reload();
  await stores(afterlog, ['gap'], [{}, {}]);
  await afterlog.close();
  sales.notices.push(...Array.from({ length: 300 }, (_, index) => sale(`Log ${index}`, (index - 300) / 1e4 + 0.031)));
  character.hp.current = 750;
  afterlog = await afterlog.restart();
  await polledAgain(plugin);

  const items = (await afterlog.all({ types: ['sale'] })).map(({ data }) => data.item);
  expect(items.sort()).toEqual(sales.notices.map(({ item }) => item).sort());
  await stores(afterlog, ['hp_change'], [{ data: { from: 900, to: 700 } }, { data: { from: 700, to: 750 } }]);
  await stores(afterlog, ['gap', 'login_change'], [{ type: 'login_change' }, {}, {}, {}]);
});

test("changes become the collector's events, and clocks, timers and small steps do not", async () => {
  const { plugin, game, afterlog } = await recording();
  const lastId = (await afterlog.all()).at(-1).id;
  const wolf = { entityId: 0x4000_0001, name: 'Wolf', kind: 'BattleNpc', distance: 4, hp: { current: 50, max: 50 } };
  const steps = [
    () => Object.assign(game.get_game_status, { eorzeaTime: '12:01' }),
    () => Object.assign(game.get_character.position, { x: 0.3 }),
    () => Object.assign(game.get_character.position, { x: 0.6 }),
    () =>
      Object.assign(game.get_character, { classJob: { id: 24, name: 'White Mage' }, hp: { current: 600, max: 600 } }),
    () => Object.assign(game.get_targets, { target: wolf }),
    () => Object.assign(wolf, { distance: 3, hp: { current: 20, max: 50 } }),
    () => game.get_fates.push({ id: 7, progressPercent: 10, secondsRemaining: 90 }),
    () => Object.assign(game.get_fates[0], { secondsRemaining: 80 }),
    () => game.get_party.members.push({ entityId: 0x1000_00ab, name: 'Wren Ashdown', hp: { current: 'NaN' } }),
    () => Object.assign(game.get_game_status, { duty: { started: true }, conditions: ['Mounted'] }),
  ];
  for (const step of steps) {
    step();
    await polledAgain(plugin);
  }
  expect((await afterlog.all()).filter(({ id }) => id > lastId).map(({ type, data }) => [type, data])).toEqual([
    ['player_move', { x: 0.6, y: 0, z: 0, distance: 0.6 }],
    ['job_change', { from: 19, to: 24, name: 'White Mage' }],
    ['hp_change', { from: 900, to: 600, max: 600 }],
    ['target_change', { from: null, to: wolf.entityId, name: 'Wolf', kind: 'BattleNpc' }],
    ['target_hp_change', { targetId: wolf.entityId, from: 50, to: 20, max: 50 }],
    ['fate_update', { added: [7], removed: [], fates: [{ fateId: 7, progress: 10 }] }],
    ['party_change', { memberIds: ['100000AB'], names: ['Wren Ashdown'] }],
    ['duty_update', { isDutyStarted: true }],
    ['condition_change', { added: ['Mounted'], removed: [], conditions: ['Mounted'] }],
    ['mount_change', { mounted: true }],
  ]);
});

test('being logged out, or briefly without a character, is a state and no fault', async () => {
  const { plugin, game, afterlog } = await recording();
  plugin.intercept = async (tool) => (tool === 'get_game_status' ? undefined : failure('No character is available.'));
  await polledAgain(plugin);
  game.get_game_status.loggedIn = false;
  await polledAgain(plugin);
  plugin.intercept = async () => undefined;
  Object.assign(game.get_character, { name: 'Ivo Marsh', hp: { current: 80, max: 80 } });
  Object.assign(game.get_game_status, { loggedIn: true, character: 'Ivo Marsh' });
  await stores(
    afterlog,
    ['login_change', 'hp_change', 'source_down'],
    [
      { data: { loggedIn: true, name: 'Wren Ashdown' } },
      { data: { loggedIn: false } },
      { data: { loggedIn: true, name: 'Ivo Marsh' } },
    ],
  );
  expect(afterlog.warnings).toEqual([]);
  expect((await afterlog.call('recorder_status')).sources[0].rejected ?? 0).toBe(0);
});

test('a refused tool is not called again, even after a reconnect, and an unlisted one never is', async () => {
  const refusals = new Map([
    ['get_party', 'get_party is set to Deny in the settings.'],
    ['get_sales', 'The player declined.'],
  ]);
  const { plugin, afterlog } = await recording({}, (plugin) => {
    delete plugin.game.get_fates;
    plugin.intercept = async (tool) => refusals.has(tool) && failure(refusals.get(tool));
  });
  plugin.reload();
  await stores(afterlog, ['gap'], [{}]);
  await polledAgain(plugin);
  expect(['get_party', 'get_sales', 'get_fates'].map((tool) => callsOf(plugin, tool))).toEqual([1, 1, 0]);
  expect(afterlog.warnings.join()).toMatch(/get_party.*Allow/);
});

test('a tool that waits for the player blocks all others, is no outage, and is dropped when it asks again', async () => {
  let overlapped = false;
  const { plugin, afterlog } = await recording({ approvalMs: 1500, timeoutMs: 1500 }, (plugin) => {
    plugin.intercept = async (tool) => {
      if (tool !== 'get_targets') return;
      const { length } = plugin.calls;
      await sleep(2000);
      overlapped ||= plugin.calls.length > length;
    };
  });
  await polledAgain(plugin);
  expect([callsOf(plugin, 'get_targets'), overlapped]).toEqual([2, false]);
  expect(await afterlog.all({ types: ['source_down'] })).toEqual([]);
});

test('a frozen plugin is an outage, and no refusal', async () => {
  const { plugin, game, afterlog } = await recording({ timeoutMs: 1000 });
  plugin.frozen = true;
  await stores(afterlog, ['source_down'], [{}]);
  plugin.frozen = false;
  game.get_character.level = 91;
  await stores(afterlog, ['level_change'], [{ data: { from: 90, to: 91 } }]);
});

test('caches are stored when their content changes, and only if the user and the player both agree', async () => {
  const { plugin, game, afterlog } = await recording({ caches: true });
  const [status] = game.get_cache_status.caches;
  status.version++;
  await polledAgain(plugin);
  plugin.cache = { ventures: 3 };
  status.version++;
  await stores(
    afterlog,
    ['cache'],
    [{ subject: 'retainers', data: { content: { ventures: 2 } } }, { data: { content: { ventures: 3 } } }],
  );

  const unasked = await recording();
  const denied = await recording({ caches: true }, (plugin) => {
    plugin.intercept = async (tool) => tool === 'get_cache_status' && failure('It is set to Deny.');
  });
  expect([unasked, denied].map(({ plugin }) => callsOf(plugin, status.uri))).toEqual([0, 0]);
});

test('a wrong token names the remedy and not itself', async () => {
  const plugin = await xivMcpStandIn();
  await plugin.start();
  const { warnings } = await startServer(settingsFor(plugin, { token: 'wrong-secret' }));
  await eventually(() => expect(warnings.join()).toContain('token'));
  expect(warnings.join()).not.toContain('wrong-secret');
});

test('garbage, oversized replies and hostile keys are counted, and recording goes on', async () => {
  const { plugin, game, afterlog } = await recording();
  const results = [
    success('not JSON'),
    success('{"__proto__":{"name":"x"}}'),
    success(`"${'x'.repeat(17 << 20)}"`),
    failure('Oops.'),
  ];
  plugin.rawReplies.push('<html>');
  plugin.intercept = async (tool) => tool === 'get_character' && results.shift();
  game.get_character.level = 91;
  // By length, or each failed try would format the oversized reply for its message.
  await eventually(() => expect(results.length).toBe(0));
  await polledAgain(plugin);
  await stores(afterlog, ['level_change', 'source_down'], [{ type: 'level_change' }]);
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 5 }]);
});

test('a sale whose notice gives no gil is stored without it, once', async () => {
  const { plugin, game, afterlog } = await recording();
  game.get_sales.notices.push({ ...sale('黑铁锭'), gil: undefined }, { ...sale('흑철 주괴'), gil: null });
  await stores(afterlog, ['sale'], [{}, {}]);
  await polledAgain(plugin);
  expect(new Set((await afterlog.all({ types: ['sale'] })).map(({ data }) => data))).toEqual(
    new Set(['黑铁锭', '흑철 주괴'].map((item) => ({ item, hq: false, quantity: 1 }))),
  );
});

test('a sale that cannot be read is counted once, however often the plugin lists it', async () => {
  const { plugin, game, afterlog } = await recording();
  game.get_sales.notices.push({ ...sale('Boot'), quantity: 'two' }, sale('Ingot'));
  await stores(afterlog, ['sale'], [{}]);
  await polledAgain(plugin);
  game.get_sales.notices.push(sale('Log'));
  await stores(afterlog, ['sale'], [{}, {}]);
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 1 }]);
});
