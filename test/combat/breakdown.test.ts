import { describe, expect, it } from 'vitest';
import { breakdown } from '../../src/combat/analysis/breakdown/breakdown.js';
import { actor, at, cast, death, end, fightsOf, gain, heal, hit, loss, SCENE, start } from './split.js';

const fought = (events, seconds = 100) => fightsOf([...SCENE, start(0), ...events, end(seconds)]);
const sum = (fights, query = {}) =>
  breakdown(fights, { metric: 'damage', by: 'actor', mergePets: true, maxBuckets: 1000, ...query });
const totals = (result) => Object.fromEntries(result.rows.map((row) => [row.id, row.total]));

describe('damage', () => {
  const fights = fought([
    actor('pet1', 'pet', { name: 'Imp', ownerId: 'Ann' }),
    hit(1, 'Ann', 'Ogre', 300, { critical: true }),
    hit(2, 'pet1', 'Ogre', 100, { sourceName: 'Imp', actionId: '3', actionName: 'Bite' }),
    hit(30, 'pet2', 'Ogre', 50, { sourceName: 'Imp', actionId: '3', actionName: 'Bite', ownerId: 'Bo' }),
    hit(60, 'Bo', 'Ogre', 50, { unattributed: true, periodic: true, actionId: undefined, actionName: 'DoT' }),
    hit(99, 'Ogre', 'Bo', 7000),
  ]);

  it('gives same-named pets to their own owners, and keeps summed ticks out of their totals', () => {
    expect(sum(fights)).toMatchObject({
      total: 500,
      unattributed: 50,
      durationMs: 100_000,
      perSecond: 5,
      rows: [
        { id: 'Ann', total: 400, perSecond: 4, percent: 80, hits: 2, critPercent: 50, max: 300 },
        { id: 'Bo', total: 50 },
      ],
    });
  });

  it.each([
    [{ mergePets: false }, { Ann: 300, pet1: 100, pet2: 50, Bo: 0 }],
    [{ by: 'ability' }, { 1: 300, 3: 150, DoT: 50 }],
    [{ by: 'target' }, { Ogre: 500 }],
    [{ side: 'enemies' }, { Ogre: 7000 }],
    [{ actor: 'ogre' }, { Ogre: 7000 }],
    [{ actor: 'Imp' }, { Ann: 100, Bo: 50 }],
    [{ abilities: ['#3'] }, { Ann: 100, Bo: 50 }],
    [{ metric: 'taken' }, { Bo: 7000 }],
    [{ metric: 'taken', by: 'source' }, { Ogre: 7000 }],
  ])('answers %j', (query, expected) => expect(totals(sum(fights, query))).toEqual(expected));

  it('divides a slice by its own length', () => {
    expect(sum(fights, { fromMs: 2000, toMs: 32_000 })).toMatchObject({ total: 150, durationMs: 30_000, perSecond: 5 });
  });

  it('nests a second grouping, and makes series', () => {
    const { series, rows } = sum(fights, { thenBy: 'ability', bucketMs: 25_000 });
    expect(series).toEqual([400, 50, 50, 0]);
    expect(rows[0]).toMatchObject({
      series: [400, 0, 0, 0],
      rows: [{ name: 'Strike', percent: 75 }, { name: 'Bite' }],
    });
    expect(() => sum(fights, { bucketMs: 1 })).toThrow(/at least 100/);
  });

  it('names the actors when asked for one that is not there', () => {
    expect(() => sum(fights, { actor: 'Zed' })).toThrow(/Ann, Bo, Ogre/);
  });

  it.each([
    ['its deeds', []],
    [
      'its place in the party',
      [at(0, 'party_change', { memberIds: ['Ann', 'Knight'] }), actor('Knight', 'npc', { ownerId: 'Ann' })],
    ],
  ])('keeps a row for an NPC ally known by %s', (_, told) => {
    const events = [
      actor('Knight', 'npc'),
      ...told,
      hit(1, 'Ann', 'Ogre', 1),
      hit(2, 'Knight', 'Ogre', 2),
      hit(3, 'Ogre', 'Knight', 4),
    ];
    expect(totals(sum(fought(events)))).toEqual({ Ann: 1, Knight: 2 });
  });

  it('compares pulls, each on its own clock', () => {
    const pulls = fightsOf([
      ...SCENE,
      start(0),
      hit(1, 'Ann', 'Ogre'),
      end(10),
      start(50),
      hit(51, 'Ann', 'Ogre'),
      end(70),
    ]);
    expect(sum(pulls, { by: 'encounter' })).toMatchObject({
      total: 200,
      durationMs: 30_000,
      rows: [{ perSecond: 10 }, { perSecond: 5 }],
    });
  });

  it('groups hits by cast, with or without sequence numbers', () => {
    const stack = [hit(5, 'Ogre', 'Ann'), hit(5.2, 'Ogre', 'Bo'), hit(9, 'Ogre', 'Bo')];
    const spread = [hit(20, 'Ogre', 'Ann', 1, { sequence: 'a' }), hit(20, 'Ogre', 'Bo', 1, { sequence: 'b' })];
    const { rows } = sum(fought([...stack, ...spread]), { metric: 'taken', by: 'cast' });
    expect(rows.map((row) => row.targets)).toEqual([['Ann', 'Bo'], ['Bo'], ['Ann'], ['Bo']]);
  });

  it("gives a tracker's damage taken by round and combatant, foes included", () => {
    const wounds = [
      hit(1, undefined, 'Ann', 4, { round: 1 }),
      hit(2, undefined, 'Ogre', 9, { round: 1 }),
      hit(3, undefined, 'Ann', 20, { round: 2 }),
    ];
    const tracker = fightsOf([...SCENE, start(0, 'tracker'), ...wounds, end(9, 'tracker')]);
    const { rows } = sum(tracker, { metric: 'taken', by: 'round', thenBy: 'actor' });
    expect(rows.map((row) => [row.id, totals(row)])).toEqual([
      ['1', { Ann: 4, Ogre: 9 }],
      ['2', { Ann: 20 }],
    ]);
    expect(totals(sum(tracker, { metric: 'taken', round: 2 }))).toEqual({ Ann: 20 });
  });
});

describe('friendly fire', () => {
  const figures = (events, query) =>
    Object.fromEntries(sum(fought(events), query).rows.map((row) => [row.id, [row.total, row.friendlyFire ?? 0]]));
  const turns = (seconds, actorId, hostile) => at(seconds, 'actor', { actorId, hostile });

  it("is a hit on oneself, an ally or an ally's pet, on either side", () => {
    const events = [
      actor('Imp', 'pet', { ownerId: 'Bo' }),
      actor('Rat', 'npc'),
      hit(1, 'Ann', 'Ogre', 1),
      hit(1, 'Ann', 'Rat', 1),
      ...['Ann', 'Bo', 'Imp'].map((victim) => hit(2, 'Ann', victim, 10)),
      hit(3, 'Ogre', 'Rat', 500),
    ];
    expect(figures(events, { side: 'all' })).toEqual({ Ann: [2, 30], Ogre: [0, 500] });
    expect(sum(fought(events), { bucketMs: 100_000 }).series).toEqual([2]);
  });

  it('is not a hit on a boss that turns friendly, and is one on a mind-controlled ally', () => {
    const events = [
      ...['Ann', 'Bo'].map((id) => turns(0, id, false)),
      turns(0, 'Ogre', true),
      hit(1, 'Ann', 'Ogre', 1),
      turns(9, 'Ogre', false),
      turns(90, 'Bo', true),
      hit(91, 'Ann', 'Bo', 10),
    ];
    expect(figures(events)).toEqual({ Ann: [1, 10] });
  });

  it.each([
    ['have no common enemy', [actor('Ann', 'player'), actor('Bo', 'player')]],
    ['have no roles', []],
  ])('is not a hit between players who %s', (_, actors) => {
    const duel = fightsOf([...actors, start(0), hit(1, 'Ann', 'Bo'), hit(2, 'Bo', 'Bo'), end(9)]);
    expect(totals(sum(duel))).toEqual({ Ann: 100, Bo: 0 });
  });

  it('goes by teams in an arena, which a row names unless they changed', () => {
    const round = (seconds, teamOfBo) => [
      start(seconds, 'arena'),
      ...Object.entries({ Ann: 0, Bo: teamOfBo, Cy: 1 }).map(([actorId, team]) =>
        at(seconds, 'actor', { actorId, role: 'player', team, local: actorId === 'Ann' }),
      ),
      hit(seconds + 1, 'Ann', 'Cy', 9),
      hit(seconds + 1, 'Bo', 'Cy', 5),
      hit(seconds + 1, 'Cy', 'Ann', 1),
      end(seconds + 9, 'arena'),
    ];
    const rounds = fightsOf([...round(0, 0), ...round(60, 1)]);
    const teams = (fights) => sum(fights).rows.map(({ id, team, total }) => [id, team, total]);
    expect(teams(rounds.slice(1))).toEqual([
      ['Ann', 'ours', 9],
      ['Cy', 'theirs', 1],
      ['Bo', 'theirs', 0],
    ]);
    expect(teams(rounds)).toEqual([
      ['Ann', 'ours', 18],
      ['Bo', undefined, 5],
      ['Cy', 'theirs', 2],
    ]);
  });
});

describe('healing', () => {
  it('reports overheal and shields, and marks an estimate', () => {
    const events = [
      heal(1, 'Bo', 'Ann', 100, { overheal: 30 }),
      at(2, 'absorb', { sourceId: 'Bo', targetId: 'Ann', amount: 55 }),
      heal(3, 'Ann', 'Ann', 50, { hpBefore: 90, maxHp: 100 }),
    ];
    expect(sum(fought(events), { metric: 'healing' }).rows).toMatchObject([
      { id: 'Bo', total: 100, effective: 70, overheal: 30, absorbed: 55, overhealEstimated: undefined },
      { id: 'Ann', total: 50, overheal: 40, overhealEstimated: true },
    ]);
  });
});

describe('casts', () => {
  const away = (seconds, targetable) => at(seconds, 'targetable', { actorId: 'Ogre', targetable });
  const fights = fought([
    hit(0, 'Ann', 'Ogre'),
    cast(1, 'Ann', 'Burst'),
    cast(3, 'Ann'),
    away(10, false),
    cast(15, 'Imp', 'Bite', { ownerId: 'Ann' }),
    away(40, true),
    cast(65, 'Ann', 'Burst'),
  ]);

  it('shows gaps that a pet cannot fill, and how much of each the boss was away', () => {
    expect(sum(fights, { metric: 'casts' })).toMatchObject({
      untargetable: [{ fromMs: 10_000, toMs: 40_000 }],
      rows: [
        {
          total: 3,
          petCasts: 1,
          longestGaps: [{ fromMs: 3000, durationMs: 62_000, untargetableMs: 30_000 }, { durationMs: 2000 }],
        },
      ],
    });
  });

  it("counts auto-attacks and a pet's casts apart, unless they are asked for", () => {
    const busy = fought([
      hit(0, 'Ann', 'Ogre'),
      cast(1, 'Ann'),
      cast(2, 'Ann', 'Swing', { autoAttack: true }),
      cast(3, 'Imp', 'Bite', { ownerId: 'Ann' }),
    ]);
    const casts = (query) => sum(busy, { metric: 'casts', by: 'ability', ...query });
    expect(casts({})).toMatchObject({ total: 1, autoAttacks: 1, petCasts: 1, rows: [{ id: 'Strike' }] });
    expect(totals(casts({ actor: 'Ann' }))).toEqual({ Strike: 1 });
    expect(totals(casts({ actor: 'Imp' }))).toEqual({ Bite: 1 });
    expect(totals(casts({ abilities: ['Swing'] }))).toEqual({ Swing: 1 });
    expect(totals(casts({ mergePets: false }))).toEqual({ Strike: 1, Bite: 1 });
  });

  it("ends a gap at the caster's death", () => {
    const events = [hit(0, 'Ann', 'Ogre'), cast(1, 'Ann'), cast(6, 'Ann'), death(8, 'Ann'), cast(70, 'Ann')];
    expect(sum(fought(events), { metric: 'casts' }).rows[0].longestGaps).toMatchObject([
      { fromMs: 1000, durationMs: 5000 },
      { fromMs: 6000, durationMs: 2000 },
    ]);
  });

  it("shows a cooldown's drift", () => {
    expect(sum(fights, { metric: 'casts', by: 'ability' }).rows[0]).toMatchObject({
      timesMs: [1000, 65_000],
      gapMs: { max: 64_000 },
    });
  });
});

describe('uptime', () => {
  const uptime = (events, query = {}) =>
    sum(fought([hit(0, 'Ann', 'Ogre'), hit(0, 'Bo', 'Ogre'), ...events]), {
      metric: 'uptime',
      by: 'ability',
      ...query,
    });

  it.each([
    ['to its loss', [gain(10, 'Ann', 'Ogre', 'Burn', { durationMs: 30_000 }), loss(20, 'Ann', 'Ogre', 'Burn')], 10_000],
    ['to its expiry', [gain(10, 'Ann', 'Ogre', 'Burn', { durationMs: 30_000 })], 30_000],
    [
      'once across a refresh',
      [10, 30].map((time) => gain(time, 'Ann', 'Ogre', 'Burn', { durationMs: 30_000 })),
      50_000,
    ],
    [
      'once for two sources',
      [gain(10, 'Ann', 'Ogre', 'Burn'), gain(20, 'Bo', 'Ogre', 'Burn'), loss(30, 'Ann', 'Ogre', 'Burn')],
      90_000,
    ],
    ['from the start if only its loss was seen', [loss(25, 'Ann', 'Ogre', 'Burn')], 25_000],
  ])('counts a status %s', (_, events, expected) => expect(totals(uptime(events))).toEqual({ Burn: expected }));

  it("does not take a pet's buff for its owner's", () => {
    const events = [actor('Imp', 'pet', { ownerId: 'Bo' }), gain(0, 'Ann', 'Imp', 'Hymn')];
    expect(totals(uptime(events, { by: 'target', abilities: ['hymn'] }))).toEqual({ Ann: 0, Bo: 0 });
    expect(totals(uptime(events, { target: 'Imp' }))).toEqual({ Hymn: 100_000 });
  });

  it('shows who missed a buff', () => {
    const { rows } = uptime([gain(0, 'Ann', 'Ann', 'Hymn', { durationMs: 20_000 })], {
      by: 'target',
      abilities: ['hymn'],
    });
    expect(rows).toMatchObject([
      { id: 'Ann', uptimePercent: 20 },
      { id: 'Bo', uptimePercent: 0 },
    ]);
  });
});
