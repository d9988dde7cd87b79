import { describe, expect, it } from 'vitest';
import { breakdown } from '../../src/combat/analysis/breakdown/breakdown.js';
import { openRecorder } from '../support/harness.js';
import { actor, at, end, fightsOf, gain, hit, SCENE, start } from './split.js';
import { errorsOf, tickingRaid } from './ticking-raid.js';

const sumOf = (rows, key) => rows.reduce((sum, row) => sum + (row[key] ?? 0), 0);

it.each([1, 2])('is within 10%% for each player of simulated raid %i, in shares that add up', async (seed) => {
  const { log, truth } = tickingRaid({ seed });
  const { call, importBytes } = await openRecorder();
  await importBytes(log);
  for (const metric of ['damage', 'healing']) {
    const { rows, ...all } = await call('combat_breakdown', { metric });
    expect(Math.max(...errorsOf(rows, truth, metric))).toBeLessThan(0.1);
    const ticks = sumOf([...truth.values()], metric);
    expect([all.unattributed, all.estimatedTicks, sumOf(rows, 'estimatedTicks')]).toEqual([ticks, ticks, ticks]);
    expect(sumOf(rows, 'total') + ticks).toBe(all.total);
    expect(rows.filter(({ id, estimatedTicks }) => estimatedTicks && !truth.get(id)[metric])).toEqual([]);
  }
});

const tick = (seconds, amount, more = {}) =>
  at(seconds, 'damage', { targetId: 'Ogre', actionName: 'DoT', amount, periodic: true, unattributed: true, ...more });

/** Ann's DoT ticks for 900 all along, and Bo's for 100 in the second half. Cy's debuff does nothing. */
function fought([ann, bo, cy], game = 'test') {
  const ticks = Array.from({ length: 40 }, (_, index) => tick(1.5 + 3 * index, index < 20 ? 900 : 1000));
  const events = [
    hit(0, 'Ann', 'Ogre', 10),
    hit(0, 'Bo', 'Ogre', 20_000),
    gain(0, 'Ann', 'Ogre', 'Burn', { statusId: ann, durationMs: 120_000 }),
    gain(60, 'Bo', 'Ogre', 'Rot', { statusId: bo, durationMs: 60_000 }),
    gain(30, 'Cy', 'Ogre', 'Hex', { statusId: cy, durationMs: 60_000 }),
    ...ticks,
  ].sort((a, b) => a.timestamp - b.timestamp);
  return fightsOf([...SCENE, actor('Cy', 'player'), start(0, undefined, { game }), ...events, end(120)]);
}

const sum = (fights, query = {}) =>
  breakdown(fights, { metric: 'damage', by: 'actor', mergePets: true, maxBuckets: 1000, ...query });
const about = (value) => expect.toSatisfy((given) => Math.abs(given / value - 1) < 0.05);

it.each([
  ['statuses that it does not know', ['A1', 'A2', 'A3'], 'test'],
  ['known statuses whose potencies have changed', ['4B0', '74F', 'FFFF'], 'ffxiv'],
])('goes by the ticks for %s, and ranks by total and estimate together', (_, ids, game) => {
  expect(sum(fought(ids, game)).rows).toMatchObject([
    { id: 'Ann', total: 10, estimatedTicks: about(36_000), combined: about(36_010), combinedPerSecond: about(300) },
    { id: 'Bo', total: 20_000, estimatedTicks: about(2000) },
  ]);
});

describe('each tick is counted once', () => {
  const fights = fought(['A1', 'A2', 'A3']);

  it.each(['target', 'encounter', 'ability'])('in rows by %s, whose totals have the ticks whole', (by) => {
    const { rows } = sum(fights, { by, thenBy: 'actor' });
    expect([sumOf(rows, 'total'), sumOf(rows, 'estimatedTicks')]).toEqual([58_010, 0]);
    expect(
      sumOf(
        rows.flatMap((row) => row.rows),
        'estimatedTicks',
      ),
    ).toBe(38_000);
  });

  it("under the status, among one actor's abilities", () => {
    const expected = [{ name: 'Burn', total: 0, estimatedTicks: about(36_000) }, { name: 'Strike' }];
    expect(sum(fights, { actor: 'Ann', by: 'ability' })).toMatchObject({
      total: 10,
      combined: about(36_010),
      rows: expected,
    });
    expect(sum(fights, { thenBy: 'ability' }).rows[0].rows).toMatchObject(expected);
  });

  it('in a slice, with the sizes that the whole fight shows', () => {
    expect(sum(fights, { fromMs: 90_000 }).rows).toMatchObject([
      { estimatedTicks: about(9000) },
      { estimatedTicks: about(1000) },
    ]);
  });
});

it("gives a ground effect's tick to its caster, and leaves a tick with no clue to nobody", () => {
  const ground = tick(3, 70, { unattributed: undefined, statusId: 'Pool' });
  const events = [hit(0, 'Ann', 'Ogre', 1), gain(1, 'Bo', 'Bo', 'Pool', { durationMs: 9000 }), ground, tick(30, 5)];
  expect(sum(fightsOf([...SCENE, start(0), ...events, end(40)]))).toMatchObject({
    unattributed: 75,
    estimatedTicks: 70,
    rows: [{ id: 'Bo', estimatedTicks: 70 }, { id: 'Ann' }],
  });
});
