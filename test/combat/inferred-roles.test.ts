import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { actor, death, end, heal, hit, start, summariesOf } from './split.js';

const sidesOf = ({ players, enemyNames, deaths }) => [players.map(({ id }) => id).sort(), enemyNames.sort(), deaths];

/** The add dies, and Ann hurts Bo, before anyone has touched the boss. */
const BOSS_FIGHT = [
  start(0, undefined, { name: 'King' }),
  hit(1, 'Imp', 'Ann'),
  hit(2, 'Ann', 'Imp'),
  death(2, 'Imp'),
  hit(3, 'Ann', 'King'),
  hit(4, 'Ann', 'Bo'),
  hit(5, 'Bo', 'King'),
  heal(6, 'Cy', 'Bo'),
  heal(6, 'Priest', 'King'),
  death(7, 'Bo'),
  death(8, 'King'),
  end(8),
];
const LATER = [hit(600, 'Wolf', 'Ann'), death(601, 'Ann')];

describe('an actor whose role is not declared', () => {
  it.each([false, true])('takes its side from whom it fights (restarting: %s)', (restarts) => {
    const fights = summariesOf([...BOSS_FIGHT, ...LATER], { restartsAfter: () => restarts });
    expect(fights.map(sidesOf)).toEqual([
      [['Ann', 'Bo', 'Cy'], ['Imp', 'King', 'Priest'], 1],
      [['Ann'], ['Wolf'], 1],
    ]);
    expect(fights.map(({ outcome }) => outcome)).toEqual(['kill', 'wipe']);
  });

  it('is an enemy once players are declared, unless only the recording player is', () => {
    const events = [hit(0, 'Ann', 'Wolf'), hit(1, 'Bo', 'Wolf'), death(2, 'Wolf')];
    const sidesWith = (more) => summariesOf([actor('Ann', 'player', more), ...events]).map(sidesOf);
    expect(sidesWith({})).toEqual([[['Ann'], ['Wolf', 'Bo'].sort(), 0]]);
    expect(sidesWith({ local: true })).toEqual([[['Ann', 'Bo'], ['Wolf'], 0]]);
  });

  it('may be given one by a hit', () => {
    const events = [hit(0, 'Ann', 'Wolf', 1, { targetRole: 'npc' }), death(2, 'Wolf')];
    expect(summariesOf(events).map(sidesOf)).toEqual([[['Ann'], ['Wolf'], 0]]);
  });

  it('is on that side in the analyses', async () => {
    const { importBytes, call } = await openRecorder();
    await importBytes(BOSS_FIGHT.map((event) => JSON.stringify(event)).join('\n'));
    const { rows, note } = await call('combat_breakdown');
    expect([rows.map(({ name }) => name), note]).toEqual([['Ann', 'Bo'], undefined]);
    expect((await call('combat_deaths')).deaths).toHaveLength(1);
  });
});
