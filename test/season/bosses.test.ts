import { describe, expect, it } from 'vitest';
import { actor, at, cast, death, end, gain, hit, SCENE, start } from '../combat/split.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, startServer } from '../support/harness.js';
import { bossPull, trashPull } from './support.js';

async function recorded(events, open = openRecorder) {
  const live = await open();
  await live.push([...SCENE, ...events]);
  return live;
}

/** A wipe in which each enemy is hit in turn, twice, and ends at the given HP of its maximum. */
function wipeAgainst(seconds, name, enemies) {
  const hits = (from, hpOf) =>
    Object.entries(enemies).map(([id, [hp, maxHp]], n) =>
      hit(seconds + from + n / 10, 'Ann', id, 1, { hpAfter: hpOf(hp, maxHp), maxHp }),
    );
  const dead = Object.keys(enemies).filter((id) => enemies[id][0] === 0);
  return [
    ...Object.keys(enemies).map((id) => ({ ...actor(id, 'npc'), timestamp: at(seconds).timestamp })),
    ...(name ? [start(seconds, 'encounter', { name })] : []),
    ...hits(1, (_, maxHp) => maxHp - 1),
    { ...cast(seconds + 5, Object.keys(enemies)[0], 'Enrage'), type: 'cast_start' },
    ...hits(15, (hp) => hp),
    ...dead.map((id) => death(seconds + 16, id)),
    death(seconds + 18, 'Ann'),
    end(seconds + 20, name ? 'encounter' : 'duty', 'wipe'),
    at(seconds + 60, 'note'),
  ];
}

describe('the HP of a pull', () => {
  it.each([
    ['a marked', 'The Twins'],
    ['an unmarked', undefined],
  ])('against twins in %s fight is that of both', async (_, name) => {
    const twins = (seconds, red, blue) => wipeAgainst(seconds, name, { Red: [red, 1000], Blue: [blue, 1000] });
    const { call } = await recorded([...twins(0, 200, 800), ...twins(100, 300, 300), ...twins(200, 0, 700)]);
    const { bosses } = await call('combat_progress', { name: 'Blue', listPulls: true });
    expect(bosses).toMatchObject([
      {
        name: name ?? 'Blue & Red',
        best: { pull: 2 },
        pullList: [{ bossHpPercent: 50 }, { bossHpPercent: 30 }, { bossHpPercent: 35 }],
        wipePoints: [{ lastCast: { name: 'Enrage' }, wipes: 3 }],
      },
    ]);
    expect((await call('combat_recording_list')).encounters[0]).toMatchObject({
      combinedHpPercent: 35,
      bosses: [
        { name: 'Red', hpPercent: 0 },
        { name: 'Blue', hpPercent: 70 },
      ],
    });
  });

  it.each(['Gorm', 'Gorm the Vast', 'Gorm, Eater of Adds', 'High King Gorm'])(
    'of %s is not that of a larger add that died',
    async (name) => {
      const { call } = await recorded(wipeAgainst(0, name, { Add: [0, 5000], Gorm: [2400, 3000] }));
      expect((await call('combat_progress')).bosses[0].best.bossHpPercent).toBe(80);
    },
  );

  it('that reached the second boss of an encounter ranks above one that nearly killed the first', async () => {
    const second = [hit(117, 'Ann', 'Lun', 1, { hpAfter: 900, maxHp: 1000 })];
    const further = [...wipeAgainst(100, 'The Wardens', { Sol: [0, 1000] }), ...second];
    const { call } = await recorded([
      actor('Lun', 'npc'),
      ...wipeAgainst(0, 'The Wardens', { Sol: [50, 1000] }),
      ...further.sort((a, b) => a.timestamp - b.timestamp),
    ]);
    expect((await call('combat_progress')).bosses[0].best).toMatchObject({ pull: 2, bossHpPercent: 45 });
  });

  it('leaves out small adds', async () => {
    const { call } = await recorded(wipeAgainst(0, undefined, { Imp: [0, 100], Gorm: [2400, 3000] }));
    expect((await call('combat_progress')).bosses[0]).toMatchObject({ name: 'Gorm', best: { bossHpPercent: 80 } });
  });
});

describe('choosing pulls', () => {
  const inWow = at(-30, 'map_change', { to: 8, name: 'Spire', game: 'wow' });
  const VEXA = 'Vexa, the Unmaker';
  const season = [
    inWow,
    ...[actor('Ann', 'player'), actor('Ogre', 'npc')].map((event) => ({ ...event, timestamp: inWow.timestamp })),
    ...bossPull(0, 0, { name: VEXA, difficulty: 15 }),
    ...trashPull(100),
    ...bossPull(200, 70, { name: VEXA, difficulty: 16 }, [hit(205, 'Bo', 'Ogre', 400)]),
    ...bossPull(300, 61, { name: VEXA, difficulty: 16 }),
  ];

  it('goes by difficulty, by name or number, in lists, breakdowns and SQL', async () => {
    const { call } = await recorded(season);
    expect((await call('combat_progress', { difficulty: 'mythic', name: 'vexa the' })).bosses).toMatchObject([
      { pulls: 2, nights: [{ medianHpPercent: 65.5 }] },
    ]);
    expect((await call('combat_recording_list', { difficulty: 15 })).matched).toBe(1);
    expect((await call('combat_breakdown', { difficulty: 'Mythic' })).encounterCount).toBe(2);
    const sql = 'select difficultyName, pull from fights where not trash order by time';
    expect((await call('query_sql', { sql })).rows.map(String)).toEqual(['Heroic,1', 'Mythic,1', 'Mythic,2']);
  });

  it('counts the trash in a breakdown, or leaves it out', async () => {
    const { call } = await recorded(season);
    expect(await call('combat_breakdown', { zone: 'Spire' })).toMatchObject({ total: 408, trashCount: 1 });
    expect((await call('combat_breakdown', { zone: 'Spire', includeTrash: false })).total).toBe(403);
  });

  it('gives a player who sat out a rate over their own pulls', async () => {
    const { rows } = await (await recorded(season)).call('combat_breakdown', { difficulty: 'Mythic' });
    expect(rows[0]).toMatchObject({ name: 'Bo', perSecond: 10, presentIn: 1, perSecondWhenPresent: 20 });
    expect(rows[1]).not.toHaveProperty('presentIn');
  });

  it('says what is stored when nothing matches, and that an id is too short', async () => {
    const { call, data } = await recorded(season, startServer);
    const { stdout } = await runInProcess(['fights', '--name', 'vexxa', '--data', data]);
    expect(stdout).toMatch(/None matches, of 4 stored.*Unmaker \(Mythic\)/);
    const [{ id }] = (await call('combat_recording_list')).encounters;
    await expect(call('combat_deaths', { encounterId: id.slice(0, 3) })).rejects.toThrow(/Give more of its id/);
  });
});

it('does not list the dead as lacking a buff', async () => {
  const during = [hit(2, 'Bo', 'Ogre'), gain(3, 'Ann', 'Ann', 'Hymn')];
  const { actors } = await (await recorded(bossPull(0, 50, {}, during))).call('combat_state', { lacking: 'Hymn' });
  expect(actors.map(({ name }) => name)).toEqual(['Bo']);
});
