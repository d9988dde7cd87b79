import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { GROUPINGS } from '../../src/combat/analysis/dimensions.js';
import { METRICS } from '../../src/combat/analysis/entries.js';
import { openRecorder } from '../support/harness.js';
import { end, start, T0 } from './split.js';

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
