import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { actor, at, death, end, hit, SCENE, start, T0 } from './split.js';

const blow = (seconds, source, victim, actionName) => [
  hit(seconds, source, victim, 900, { sourceName: 'Ogre', actionId: actionName, actionName, hpAfter: 0 }),
  death(seconds, victim),
];
const counter = (seconds, type, sourceId, targetId, more) => at(seconds, type, { sourceId, targetId, ...more });
const kick = (seconds, sourceId) =>
  counter(seconds, 'interrupt', sourceId, 'Ogre', {
    actionName: 'Kick',
    otherActionId: '9',
    otherActionName: 'Roar',
  });

const NIGHT = [
  ...SCENE,
  actor('Cy', 'player'),
  actor('Imp', 'pet', { ownerId: 'Bo' }),
  start(0),
  hit(1, 'Ann', 'Ogre', 100, { hpAfter: 900 }),
  kick(2, 'Ann'),
  ...blow(3, 'Ogre', 'Imp', 'Swipe'),
  ...blow(5, 'Ogre', 'Ann', 'Pool'),
  hit(6, 'Bo', 'Ogre', 300, { hpAfter: 600 }),
  kick(7, 'Imp'),
  ...blow(9, 'Ogre', 'Bo', 'Enrage'),
  ...blow(9, 'Ogre', 'Cy', 'Enrage'),
  end(10, undefined, 'wipe'),
  actor('Ogre 2', 'npc', { name: 'Ogre' }),
  start(100),
  hit(101, 'Ann', 'Ogre 2', 50, { targetName: 'Ogre' }),
  counter(102, 'dispel', 'Cy', 'Ann', { actionName: 'Cleanse', statusId: '4', statusName: 'Venom' }),
  ...blow(105, 'Ogre 2', 'Bo', 'Pool'),
  ...blow(105, 'Ogre 2', 'Ann', 'Pool'),
  hit(106, 'Ogre 2', 'Cy', 1, { sourceName: 'Ogre', hpAfter: 99 }),
  death(107, 'Cy'),
  end(110, undefined, 'wipe'),
  start(200),
  hit(201, 'Ann', 'Ogre', 1000, { hpAfter: 0 }),
  kick(201, 'Ann'),
  death(202, 'Ogre'),
  end(202, undefined, 'kill'),
];

async function night() {
  const { call, push } = await openRecorder();
  await push(NIGHT);
  return (args) => call('combat_breakdown', { zone: 'Cave', ...args });
}

const totals = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, row.rows ? totals(row) : row.total]));

describe('over several pulls', () => {
  it.each([
    [{ metric: 'deaths' }, { Ann: 2, Bo: 2, Cy: 2 }],
    [
      { metric: 'deaths', by: 'ability' },
      { Pool: 3, Enrage: 2, 'No lethal hit': 1 },
    ],
    [{ metric: 'deaths', by: 'source' }, { Ogre: 5 }],
    [{ metric: 'deaths', side: 'enemies' }, { Ogre: 1 }],
    [{ metric: 'deaths', by: 'ability', thenBy: 'actor', firstDeaths: 1 }, { Pool: { Ann: 1, Bo: 1 } }],
    [
      { metric: 'deaths', firstDeaths: 2 },
      { Ann: 2, Bo: 2 },
    ],
    [{ metric: 'deaths', firstDeaths: 1, actor: 'Ann' }, { Ann: 1 }],
    [{ metric: 'deaths', firstDeaths: 1, fromMs: 6000 }, {}],
    [
      { metric: 'deaths', abilities: ['enrage'] },
      { Bo: 1, Cy: 1 },
    ],
    [{ metric: 'interrupts' }, { Ann: 2, Bo: 1 }],
    [{ metric: 'interrupts', by: 'ability', abilities: ['Kick'] }, { Roar: 3 }],
    [{ metric: 'interrupts', firstDeaths: 1 }, { Ann: 2 }],
    [{ metric: 'dispels', thenBy: 'ability' }, { Cy: { Venom: 1 } }],
  ])('answers %j', async (args, expected) => expect(totals(await (await night())(args))).toEqual(expected));

  it('ends the damage and the clock of each pull at its first death', async () => {
    expect(await (await night())({ firstDeaths: 1 })).toMatchObject({ total: 1150, durationMs: 12_000 });
  });

  it('gives every pull a row with its date, outcome, boss HP and deaths', async () => {
    const { rows } = await (await night())({ metric: 'deaths', by: 'encounter', firstDeaths: 1 });
    const date = new Date(T0).toLocaleDateString('sv-SE');
    expect(rows).toMatchObject([
      { date, startedAt: T0, outcome: 'wipe', bossHpPercent: 60, deaths: 3, total: 1 },
      { outcome: 'wipe', deaths: 3, total: 1 },
      { outcome: 'kill', bossHpPercent: 0, deaths: 0, total: 0 },
    ]);
  });
});

describe('a fight as version 0.1 stored it', () => {
  async function stored(game, events) {
    const { call, push } = await openRecorder();
    await push([...SCENE, start(0, undefined, { game }), hit(1, 'Ann', 'Ogre'), ...events, end(9)]);
    return (args) => call('combat_breakdown', args);
  }
  const line = (...args) => ({ ...counter(...args), kind: 'log' });

  it("has WoW's interrupts, dispels, shields and redirected damage", async () => {
    const breakdown = await stored('wow', [
      line(2, 'wow_spell_interrupt', 'Ann', 'Ogre', { otherActionName: 'Roar' }),
      line(3, 'wow_spell_stolen', 'Bo', 'Ogre', { otherActionName: 'Haste' }),
      counter(4, 'absorb', 'Ogre', 'Ogre', { attackerId: 'Ann', amount: 40 }),
      counter(4, 'miss', 'Ann', 'Ogre', { reason: 'absorb' }),
      line(5, 'wow_damage_split', 'Ann', 'Bo', { amount: 7 }),
    ]);
    expect(totals(await breakdown({ metric: 'interrupts', thenBy: 'ability' }))).toEqual({ Ann: { Roar: 1 } });
    expect(totals(await breakdown({ metric: 'dispels', thenBy: 'ability' }))).toEqual({ Bo: { Haste: 1 } });
    expect(await breakdown({})).toMatchObject({ total: 100, absorbed: 40, friendlyFire: 7 });
    expect(totals(await breakdown({ metric: 'taken' }))).toEqual({ Bo: 7 });
  });

  it("says that it lacks FFXIV's interrupts", async () => {
    const { total, note } = await (await stored('ffxiv', []))({ metric: 'interrupts' });
    expect([total, note]).toEqual([0, expect.stringContaining('stored without interrupts')]);
  });
});
