import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BOSS, chatLine, damageLine, HEALER, TANK, zoneLine } from '../support/act-lines.js';
import { spawnRecorder } from '../support/command.js';
import { eventually, scratchFolder } from '../support/harness.js';
import { overlayPluginStandIn } from '../support/stand-ins/overlayplugin.js';
import { FAILING, OUTAGE, recording } from './running.js';

const live = ({ url }, more = {}) => [{ type: 'overlayplugin', url, ...more }];
const zone = (zoneID) => ({ type: 'ChangeZone', zoneID, zoneName: 'The Brass Court' });
const totals = (isActive, damage) => ({
  type: 'CombatData',
  isActive,
  Encounter: { title: BOSS.name, DURATION: '30', damage },
  Combatant: { YOU: { name: 'YOU', damage } },
});

async function connected(prepare = (_plugin) => {}, more = {}) {
  const plugin = await overlayPluginStandIn();
  prepare(plugin);
  await plugin.start();
  const recorder = await recording(live(plugin, more));
  await recorder.untilCount('source_up', 1);
  return { plugin, ...recorder };
}

test('started before its source, which then restarts 20 times, it keeps one socket and records each outage', async () => {
  const plugin = await overlayPluginStandIn();
  const { untilStatus, untilCount, story, all } = await recording(live(plugin));
  await untilStatus(FAILING);
  expect(await story()).toEqual([]);
  for (let round = 0; round <= 20; round++) {
    await plugin.stop();
    await plugin.start();
    await untilCount('source_up', round + 1);
    plugin.log(chatLine(round, TANK.name, 'again'));
    await untilCount('chat', round + 1);
  }
  expect(await story()).toEqual([
    'source_up',
    'chat',
    ...Array(20)
      .fill([...OUTAGE, 'chat'])
      .flat(),
  ]);
  expect([plugin.sockets.size, plugin.subscriptions.size]).toEqual([1, 1]);
  expect(plugin.calls).toEqual(new Set(['subscribe', 'getCombatants', 'getVersion']));
  for (const { data } of await all({ types: ['gap'] })) expect(data.from).toBeLessThanOrEqual(data.to);
});

test('joining in mid-duty records the scene, and a restart of the recorder adds only a gap', async () => {
  const { plugin, recorder, data, untilStory, all } = await connected((plugin) => {
    plugin.emit(zone(0x400));
    plugin.emit({ type: 'ChangePrimaryPlayer', charID: 0x10000a01, charName: TANK.name });
    plugin.emit({ type: 'PartyChanged', party: [TANK, { id: '10000A02' }, { id: '10000A09', inParty: false }] });
    plugin.emit({ type: 'InCombat', inACTCombat: false, inGameCombat: false });
    plugin.combatants = [{ ID: 0x10000a01, Name: TANK.name, Job: 19, Level: 100, CurrentHP: 5, MaxHP: 9 }, 'junk'];
  });
  const scene = ['source_up', 'map_change', 'actor', 'party_change', 'actor'];
  await untilStory(scene);
  expect((await all()).slice(1).map(({ data }) => data)).toMatchObject([
    { to: 0x400, name: 'The Brass Court' },
    { actorId: TANK.id, local: true },
    { memberIds: [TANK.id, '10000A02'] },
    { actorId: TANK.id, job: 'PLD', level: 100, hp: 5, maxHp: 9 },
  ]);
  await recorder.close();
  const again = await recording(live(plugin), data);
  await again.untilCount('source_up', 2);
  plugin.log(chatLine(0, TANK.name, 'back'));
  await again.untilStory([...scene, ...OUTAGE, 'chat']);
  expect((await again.all({ types: ['gap'] }))[0].data.reason).toBe('The recorder was stopped.');
});

test('a change that comes as both a message and a line is recorded once, in either order', async () => {
  const { plugin, untilCount, all } = await connected();
  plugin.emit(zone(1));
  plugin.log(zoneLine(0, 1));
  plugin.log(zoneLine(1, 2));
  plugin.emit(zone(2));
  plugin.log(zoneLine(2, 2));
  plugin.log(chatLine(3, TANK.name, 'done'));
  await untilCount('chat', 1);
  expect((await all({ types: ['map_change'] })).map(({ data }) => data.to)).toEqual([1, 2, 2]);
});

test('only the final totals of each fight are recorded, under the name of the player', async () => {
  const { plugin, untilCount, all } = await connected();
  plugin.emit({ type: 'ChangePrimaryPlayer', charID: 0x10000a01, charName: TANK.name });
  for (const [isActive, damage] of [
    ['true', '1'],
    ['false', '2'],
    ['false', '2'],
    ['true', '1'],
    ['false', '3'],
  ]) {
    plugin.emit(totals(isActive, damage));
  }
  await untilCount('combat_data', 2);
  await plugin.stop();
  await plugin.start();
  await untilCount('source_up', 2);
  plugin.emit(totals('false', '3'));
  plugin.log(chatLine(0, TANK.name, 'done'));
  await untilCount('chat', 1);
  expect((await all({ types: ['combat_data'] })).map(({ data }) => data.combatants)).toEqual([
    [{ name: TANK.name, damage: '2' }],
    [{ name: TANK.name, damage: '3' }],
  ]);
});

test.each([
  ['a renamed YOU', ['Me!', HEALER.name, 'Eos (Me!)', 'Limit Break'], [TANK.name, HEALER.name, `Eos (${TANK.name})`]],
  ['YOU and a pet', ['YOU', 'Stranger', 'Eos (YOU)'], [TANK.name, 'Stranger', `Eos (${TANK.name})`]],
  ['an idle player', [HEALER.name, 'Limit Break'], [HEALER.name]],
  ['the real name', [TANK.name, 'Stranger'], [TANK.name, 'Stranger']],
  ['two strangers', ['Me!', 'Stranger'], ['Me!', 'Stranger']],
])('totals with %s name the player only where that is clear', async (_, listed, named) => {
  const { plugin, untilCount, all } = await connected();
  plugin.emit({ type: 'ChangePrimaryPlayer', charID: 0x10000a01, charName: TANK.name });
  plugin.log(damageLine(0, HEALER, BOSS, 10));
  plugin.emit({ ...totals('false', '10'), Combatant: Object.fromEntries(listed.map((name) => [name, { name }])) });
  await untilCount('combat_data', 1);
  const { combatants } = (await all({ types: ['combat_data'] }))[0].data;
  expect(combatants.map(({ name }) => name).filter((name) => name !== 'Limit Break')).toEqual(named);
  expect(combatants[0].listedAs).toBe(listed.includes('Eos (Me!)') ? 'Me!' : undefined);
});

test('fights that follow each other faster than the frames each get their totals', async () => {
  const { plugin, untilCount, all } = await connected();
  for (const frame of [totals('true', '900'), totals('true', '40'), totals('false', '70'), totals('false', '5')]) {
    plugin.emit(frame);
  }
  plugin.log(chatLine(0, TANK.name, 'done'));
  await untilCount('chat', 1);
  expect((await all({ types: ['combat_data'] })).map(({ data }) => data.encounter.damage)).toEqual(['900', '70', '5']);
});

test('garbage, oversized frames and __proto__ keys are counted, and recording goes on', async () => {
  const { plugin, untilStory, untilStatus } = await connected();
  const huge = JSON.stringify({ type: 'LogLine', rawLine: chatLine(0, TANK.name, 'x'.repeat(3 << 20)) });
  const frames = [
    '{',
    'null',
    Buffer.from([0xff, 0xfe]),
    huge,
    '{"__proto__":{"type":"LogLine"}}',
    '{"type":"LogLine","rawLine":"?"}',
  ];
  for (const frame of frames) plugin.sendRaw(frame);
  plugin.log(chatLine(0, TANK.name, 'still here'));
  await untilStory(['source_up', 'chat']);
  await untilStatus({ connected: true, rejected: frames.length });
});

test('a flood that ends in a disconnection is stored whole, ahead of the outage', async () => {
  const { plugin, untilCount, story } = await connected();
  for (let ms = 0; ms < 12_000; ms++) plugin.log(damageLine(ms, TANK, BOSS, 1));
  for (const socket of plugin.sockets) socket.close();
  await untilCount('source_down', 1);
  expect((await story({ types: ['damage', 'source_down'] })).indexOf('source_down')).toBe(12_000);
});

test('a peer that stops answering is dropped, and taken up again when it wakes', async () => {
  const { plugin, untilStory } = await connected(undefined, { timeoutMs: 1000 });
  plugin.frozen = true;
  await untilStory(['source_up', 'source_down']);
  plugin.frozen = false;
  await untilStory(['source_up', ...OUTAGE]);
});

test('a crash of the recorder is a gap from the last event that it stored', async () => {
  const [plugin, data] = [await overlayPluginStandIn(), scratchFolder()];
  await plugin.start();
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ connectors: live(plugin) }));
  const first = await spawnRecorder(data);
  await eventually(async () => expect((await first.call('query_events')).events).toHaveLength(1));
  await first.stop('SIGKILL');
  const killedAt = Date.now();
  const { untilStory, all } = await recording(live(plugin), data);
  await untilStory(['source_up', ...OUTAGE]);
  const [up, , gap] = await all();
  expect(gap.data.reason).toBe('The recorder ended without warning.');
  expect([up.timestamp <= gap.data.from, gap.data.from <= killedAt, killedAt <= gap.data.to]).toEqual([
    true,
    true,
    true,
  ]);
});
