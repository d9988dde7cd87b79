import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { GROUPINGS } from '../../src/combat/analysis/breakdown/dimensions.js';
import { METRICS } from '../../src/combat/analysis/breakdown/metrics.js';
import { openRecorder } from '../support/harness.js';
import { at, death, end, hit, SCENE, start, T0 } from './split.js';

it("makes a fight of the manual's example", async () => {
  const { call, push } = await openRecorder();
  await push(JSON.parse(/-d '(\[[^']+)'/.exec(readFileSync('docs/combat-model.md', 'utf8'))[1]));
  expect((await call('combat_recording_list')).encounters).toMatchObject([
    { name: 'Ogre', outcome: 'kill', bossHpPercent: 0 },
  ]);
  expect((await call('combat_breakdown')).rows).toMatchObject([{ name: 'Ann', total: 500 }]);
});

it('answers every question, within its budget, about a fight of mistyped payloads', async () => {
  const keys = `sourceId sourceName targetId targetName ownerId actorId name role hostile local memberIds actionId actionName
    statusId statusName amount hp maxHp hpBefore hpAfter overheal overkill durationMs sequence stacks targetable round raw`;
  const types =
    'damage heal miss absorb cast cast_start cast_stop status_gain status_loss death actor actor_removed hp targetable party_change gap';
  const likely = fc.constantFrom('a', 'b', 'c', 'npc', 'pet', '__proto__', 0, 5, -1, 1e308, true, 'x'.repeat(3000));
  const event = fc.record({
    type: fc.constantFrom(...types.split(' ')),
    timestamp: fc.oneof(
      { weight: 20, arbitrary: fc.integer({ min: T0, max: T0 + 30_000 }) },
      { weight: 1, arbitrary: fc.constant(0) },
    ),
    data: fc.option(
      fc.dictionary(fc.constantFrom(...keys.split(/\s+/)), fc.oneof(likely, likely, fc.jsonValue({ maxDepth: 1 })), {
        minKeys: 10,
        maxKeys: 20,
      }),
    ),
  });
  const { call, push, importBytes } = await openRecorder();
  await push([start(0, 'tracker'), ...fc.sample(event, { seed: 11, numRuns: 1500 }), end(30, 'tracker')]);

  const questions = [
    ...METRICS.flatMap((metric) =>
      GROUPINGS.map((by) => ['combat_breakdown', { metric, by, thenBy: 'target', bucketMs: 5000 }]),
    ),
    ['combat_deaths', { includeNpcs: true }],
    ['combat_state', { atMs: 15_000 }],
    ['analyze_combat_recording', {}],
    ['combat_recording_read', {}],
    ['combat_recording_list', {}],
  ];
  for (const [tool, args] of questions) {
    expect(
      Buffer.byteLength(JSON.stringify(await call(tool, args))),
      `${tool} ${JSON.stringify(args)}`,
    ).toBeLessThanOrEqual(16_000);
  }
  const { path } = await call('combat_recording_export', { anonymise: true });
  expect((await importBytes(readFileSync(path))).encounters).toHaveLength(1);
});

async function afterPushing(events) {
  const { call, push } = await openRecorder();
  await push(events);
  return call;
}

it('takes a number for one id only, although its hex form is another', async () => {
  const blow = (id, amount) => at(1, 'damage', { sourceId: id, targetId: 900, actionId: String(id), amount });
  const call = await afterPushing([blow(16, 5), blow(10, 70)]);
  expect(await call('combat_breakdown', { actor: 16 })).toMatchObject({ total: 5 });
  expect(await call('combat_breakdown', { abilities: [16, 99, 'Kick'] })).toMatchObject({
    total: 5,
    unmatchedAbilities: [99, 'Kick'],
  });
  expect(await call('analyze_combat_recording', { actionId: 16 })).toMatchObject({
    matchedRows: 1,
    filter: { sourceId: null, actionId: 16 },
  });
});

it("reads a number as the hex id in FFXIV, and not as another action's digits", async () => {
  const blow = (actionId, amount) => hit(1, '10000A01', '40000B01', amount, { actionId });
  const call = await afterPushing([blow('19', 5), blow('25', 70)]);
  expect(await call('combat_breakdown', { abilities: [25], actor: 0x10000a01 })).toMatchObject({ total: 5 });
  expect(await call('combat_breakdown', { abilities: ['25'] })).toMatchObject({ total: 70 });
});

it('warns that enemies may be among the players when nothing tells them apart', async () => {
  const blows = [hit(1, 'Ann', 'Ogre'), hit(2, 'Ogre', 'Ann')];
  expect(await (await afterPushing(blows))('combat_breakdown')).toMatchObject({
    total: 200,
    note: expect.stringContaining('may be enemies'),
  });
  expect((await (await afterPushing([...SCENE, ...blows]))('combat_breakdown')).note).toBeUndefined();
});

it('keeps saying that no hit was lethal when deaths are cut to an outline', async () => {
  const falls = ['Ann', 'Bo'].flatMap((name) => [hit(2, 'Ogre', name, 5, { hpAfter: 95 }), death(3, name)]);
  const call = await afterPushing([...SCENE, ...falls]);
  const { deaths, note } = await call('combat_deaths', { maxBytes: 1024 });
  expect(deaths.map(({ noLethalHit, killingBlow, recap }) => [noLethalHit, killingBlow.lethal, recap])).toEqual([
    [true, false, undefined],
    [true, false, undefined],
  ]);
  expect(note).toContain('only of the last hit');
});

it('gives the first death its recap when the others are cut to an outline', async () => {
  const falls = Array.from({ length: 8 }, (_, n) => [
    ...[1, 2, 3].map((blow) => hit(20 * n + blow, 'Ogre', 'Ann', 40, { hpAfter: 120 - 40 * blow })),
    death(20 * n + 3, 'Ann'),
  ]);
  const call = await afterPushing([...SCENE, start(0), ...falls.flat(), end(170)]);
  const result = await call('combat_deaths', { maxBytes: 2600 });
  expect(result.deaths.map(({ recap }) => recap?.length)).toEqual([3, ...Array(7).fill(undefined)]);
  expect(result.deaths[0]).toEqual((await call('combat_deaths')).deaths[0]);
  expect(result.note).toContain('Recaps are cut');
});

it('says how many events were deleted from a fight, in lists and analyses', async () => {
  const blows = [hit(1, 'Ann', 'Ogre'), hit(2, 'Bo', 'Ogre'), hit(3, 'Bo', 'Ogre')];
  const call = await afterPushing([...SCENE, start(0), ...blows, end(9)]);
  const [before] = (await call('combat_recording_list')).encounters;
  expect(before.deletedEvents).toBeUndefined();
  await call('events_delete', { types: ['damage'], where: ['sourceId = Bo'] });
  expect((await call('combat_recording_list')).encounters).toMatchObject([
    { eventCount: before.eventCount - 2, deletedEvents: 2 },
  ]);
  expect(await call('combat_breakdown')).toMatchObject({ total: 100, deletedEvents: 2 });
});
