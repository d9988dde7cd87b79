import { describe, expect, it } from 'vitest';
import { explainDeaths, findDeaths } from '../../src/combat/analysis/deaths/deaths.js';
import { stateAt } from '../../src/combat/analysis/state.js';
import { actor, at, cast, death, end, fightsOf, gain, heal, hit, loss, SCENE, start } from './split.js';

const fought = (events) => fightsOf([...SCENE, start(0), hit(0, 'Ann', 'Ogre'), ...events, end(100)])[0];
const hp = (seconds, actorId, value, more = {}) => at(seconds, 'hp', { actorId, hp: value, ...more });
const slam = (seconds, amount, more) => hit(seconds, 'Ogre', 'Ann', amount, more);

function deathsIn(events, query = {}) {
  const fight = fought(events);
  return explainDeaths(fight, findDeaths(fight, { includeNpcs: false, ...query }), 15_000);
}

describe('deaths', () => {
  it.each([
    ['wow_spell_instakill', { fields: ['0'] }, { instantKill: true }],
    ['wow_damage_split', { amount: 70, overkill: 20 }, { amount: 70, overkill: 20, redirected: true }],
  ])('blames a %s, which is a log event in a fight that version 0.1 stored', (type, data, blow) => {
    const old = { ...at(10, type, { sourceId: 'Ogre', targetId: 'Ann', actionName: 'Gulp', ...data }), kind: 'log' };
    expect(deathsIn([slam(9, 5), old, death(10, 'Ann')])).toMatchObject([
      { killingBlow: { actionName: 'Gulp', inferred: undefined, ...blow } },
    ]);
  });

  it('blames the hit that landed, not the last one announced', () => {
    const events = [
      hp(9, 'Ann', 80),
      slam(10, 200, { sequence: 'a', hpBefore: 95 }),
      slam(10.5, 900, { sequence: 'b', hpBefore: 95 }),
    ];
    expect(deathsIn([...events, hp(11, 'Ann', 0, { sequence: 'a' }), death(13, 'Ann')])).toMatchObject([
      {
        id: 'Ann',
        elapsedMs: 13_000,
        overkill: 120,
        killingBlow: { amount: 200, landedMs: 11_000, overkillEstimated: true, inferred: undefined },
      },
    ]);
  });

  it('gives a hit the HP that it landed on, in the recap as in the killing blow', () => {
    const [{ killingBlow, recap }] = deathsIn([
      slam(10, 200, { sequence: 'a', hpBefore: 95 }),
      hp(10.5, 'Ann', 40),
      hp(11, 'Ann', 0, { sequence: 'a' }),
      death(13, 'Ann'),
    ]);
    expect([killingBlow.hpBefore, recap[0].hpBefore]).toEqual([40, 40]);
  });

  it('takes the overkill that the game reports', () => {
    const [{ killingBlow }] = deathsIn([slam(10, 200, { overkill: 15 }), slam(10, 5), death(10, 'Ann')]);
    expect(killingBlow).toMatchObject({ amount: 200, overkill: 15, overkillEstimated: undefined });
  });

  it('says so when the blow is a guess, or was outlived', () => {
    expect(deathsIn([slam(10, 5), death(11, 'Ann')])).toMatchObject([{ killingBlow: { inferred: true } }]);
    const [fall] = deathsIn([
      slam(10, 5, { sequence: 'a' }),
      hp(11, 'Ann', 95, { sequence: 'a' }),
      hp(12, 'Ann', 0),
      death(14, 'Ann'),
    ]);
    expect(fall).toMatchObject({
      killingBlow: { lethal: false, overkill: undefined },
      noLethalHit: true,
      note: expect.stringMatching(/the last 95 HP, gone at 12000 ms.*fall/),
    });
  });

  it('gives the statuses on both sides when the damage was fixed, and those that came late', () => {
    const [{ killingBlow }] = deathsIn([
      gain(1, 'Ann', 'Ann', 'Gone', { durationMs: 2000 }),
      gain(2, 'Ogre', 'Ann', 'Brittle'),
      gain(4, 'Ogre', 'Ann', 'Brittle', { stacks: 2 }),
      gain(5, 'Bo', 'Ogre', 'Weaken'),
      gain(6, 'Bo', 'Ann', 'Shield'),
      loss(10, 'Bo', 'Ann', 'Shield'),
      slam(10, 200),
      gain(10, 'Ogre', 'Ann', 'Bleed'),
      gain(10.4, 'Ann', 'Ann', 'Wall'),
      death(12, 'Ann'),
    ]);
    expect(killingBlow).toMatchObject({
      victimStatuses: ['Brittle x2', 'Shield'],
      attackerStatuses: ['Weaken'],
      lateStatuses: [{ name: 'Wall', on: 'victim', lateMs: 400 }],
    });
  });

  it('recaps only the last seconds of the life that ended', () => {
    const deaths = deathsIn([
      slam(1, 1),
      slam(20, 2),
      death(20, 'Ann'),
      heal(25, 'Bo', 'Ann', 3),
      slam(26, 4),
      death(26, 'Ann'),
    ]);
    expect(deaths.map(({ recap }) => recap.map((row) => row.amount))).toEqual([[2], [3, 4]]);
  });

  it('shows players only, unless asked', () => {
    const events = [
      actor('Turret', 'pet', { ownerId: 'Ann' }),
      death(1, 'Turret'),
      at(2, 'feigned_death', { targetId: 'Bo' }),
      death(3, 'Ogre'),
    ];
    expect(deathsIn(events)).toEqual([]);
    expect(deathsIn(events, { includeNpcs: true }).map(({ id }) => id)).toEqual(['Turret', 'Ogre']);
  });
});

describe('the state at an instant', () => {
  const fight = fought([
    hp(1, 'Ann', 90, { maxHp: 100, shieldPercent: 12 }),
    gain(2, 'Ogre', 'Ann', 'Brittle', { durationMs: 20_000, debuff: true }),
    at(4, 'cast_start', { sourceId: 'Ogre', actionId: 'Roar', actionName: 'Roar', durationMs: 3000 }),
    cast(7, 'Ogre', 'Roar'),
    hit(7, 'Ogre', 'Bo', 30, { hpBefore: 100 }),
    death(30, 'Ann'),
    hp(40, 'Ann', 20),
  ]);
  const of = (name, seconds) => stateAt(fight, { atMs: seconds * 1000, actor: name })[0];

  it('has the boss first, then the players', () => {
    expect(stateAt(fight, { atMs: 5000 })).toMatchObject([
      { id: 'Ogre', casting: { actionName: 'Roar', sinceMs: 4000 } },
      {
        id: 'Ann',
        hp: 90,
        maxHp: 100,
        shieldPercent: 12,
        statuses: [{ name: 'Brittle', sourceName: 'Ogre', remainingMs: 17_000 }],
      },
      { id: 'Bo', statuses: [] },
    ]);
  });

  it('follows casts, estimates, deaths and raises', () => {
    expect(of('Ogre', 8).casting).toBeUndefined();
    expect(of('Bo', 8)).toMatchObject({ hp: 70, hpEstimated: true });
    expect(of('Ann', 31)).toMatchObject({ hp: 0, dead: true, statuses: [] });
    expect(of('Ann', 41)).toMatchObject({ hp: 20, dead: undefined });
  });

  it('finds the bearers of a status', () => {
    expect(stateAt(fight, { atMs: 5000, status: 'britt' }).map(({ id }) => id)).toEqual(['Ann']);
  });
});
