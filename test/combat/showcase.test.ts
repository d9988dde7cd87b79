import { expect, it } from 'vitest';
import { replayOf } from '../../src/combat/analysis/replay.js';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { openRecorder } from '../support/harness.js';
import { fightsOf, T0 } from './split.js';

const raid = (showcase) => [...simulateRaid({ startAt: T0, showcase })];

it('plays a showcase out as it does the plain raid', () => {
  const hits = (events) =>
    events
      .filter(({ type }) => type === 'damage')
      .map(({ timestamp, data }) => [timestamp, data.targetId, data.amount]);
  expect(hits(raid(true))).toEqual(hits(raid(false)));
});

it('places everyone in a showcase, and replays each death at its time', () => {
  const [wipe] = fightsOf(raid(true));
  const actors = replayOf(wipe);
  expect(actors.map(({ isBoss }) => isBoss)).toEqual([...Array(8).fill(false), true]);
  for (const { id, states } of actors) {
    const deaths = states.filter(({ dead }, index) => dead && !states[index - 1]?.dead);
    expect(deaths.map(({ atMs }) => atMs)).toEqual(wipe.deathTimesMs(id));
  }
  expect(replayOf(fightsOf(raid(false))[0])).toEqual([]);
});

it("gives a showcase's shields as a series of their own, and counts the rows beyond a page", async () => {
  const { push, call } = await openRecorder();
  await push(raid(true));
  const healing = await call('combat_breakdown', { metric: 'healing', bucketMs: 10_000, count: 1 });
  expect(healing.absorbed).toBeGreaterThan(0);
  expect(healing.absorbedSeries.reduce((sum, amount) => sum + amount)).toBe(healing.absorbed);
  expect((await call('combat_breakdown', { metric: 'taken' })).absorbed).toBe(healing.absorbed);
  expect(healing).toMatchObject({ hasMore: true, rowCount: 2 });
});
