import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { DEFAULT_FIGHT_SETTINGS } from '../../src/pipeline/commands.js';
import {
  actor,
  at,
  cast,
  death,
  end,
  gain,
  heal,
  hit,
  loss,
  Recording,
  recorded,
  SCENE,
  split,
  start,
  summariesOf,
  T0,
} from './split.js';

const outline = (events) =>
  summariesOf([...SCENE, ...events]).map((fight) => [
    (fight.startedAt - T0) / 1000,
    fight.durationMs / 1000,
    fight.outcome,
    fight.endReason,
  ]);

describe('where a fight begins and ends', () => {
  it.each([
    [
      'a 90 s transition stays one pull',
      [hit(0, 'Ann', 'Ogre'), hit(90, 'Ann', 'Ogre'), end(95, 'duty', 'kill')],
      [[0, 95, 'kill', 'victory']],
    ],
    [
      'so does one in which the combat flag drops',
      [
        hit(0, 'Ann', 'Ogre'),
        start(0.5, 'flag'),
        end(10, 'flag'),
        start(100, 'flag'),
        hit(101, 'Ann', 'Ogre'),
        end(102, 'flag'),
        end(103, 'duty', 'kill'),
      ],
      [[0, 103, 'kill', 'victory']],
    ],
    [
      'a raised flag outlasts idleness',
      [start(0, 'flag'), hit(1, 'Ann', 'Ogre'), hit(300, 'Ann', 'Ogre'), end(301, 'flag')],
      [[0, 301, 'unknown', 'combat_exit']],
    ],
    [
      'a wipe and a quick retry make two',
      [hit(0, 'Ann', 'Ogre'), end(20, 'duty', 'wipe'), hit(28, 'Ann', 'Ogre'), end(40, 'duty', 'kill')],
      [
        [0, 20, 'wipe', 'wipe'],
        [28, 12, 'kill', 'victory'],
      ],
    ],
    [
      'everyone dying is a wipe that needs no mark',
      [
        hit(0, 'Ann', 'Ogre'),
        hit(1, 'Bo', 'Ogre'),
        death(9, 'Ann'),
        death(10, 'Bo'),
        cast(12, 'Ann'),
        hit(30, 'Ann', 'Ogre'),
      ],
      [
        [0, 10, 'wipe', 'wipe'],
        [30, 0, 'unknown', 'end_of_input'],
      ],
    ],
    [
      'a boss that respawns after the flag dropped is a new pull',
      [
        start(0, 'flag'),
        hit(1, 'Ann', 'Ogre'),
        end(9, 'flag'),
        hit(40, 'Ann', 'Ogre2', 1, { targetName: 'Ogre', hpBefore: 1000 }),
      ],
      [
        [0, 9, 'unknown', 'combat_exit'],
        [40, 0, 'unknown', 'end_of_input'],
      ],
    ],
    [
      'a raised player keeps the pull alive',
      [
        hit(0, 'Ann', 'Ogre'),
        hit(1, 'Bo', 'Ogre'),
        death(9, 'Ann'),
        cast(15, 'Ann'),
        death(20, 'Bo'),
        hit(40, 'Ann', 'Ogre'),
      ],
      [[0, 40, 'unknown', 'end_of_input']],
    ],
    [
      'heals after a kill extend nothing',
      [hit(0, 'Ann', 'Ogre'), death(10, 'Ogre'), heal(12, 'Bo', 'Ann'), heal(30, 'Bo', 'Ann')],
      [[0, 10, 'kill', 'victory']],
    ],
    [
      'idleness ends a fight at its last hit',
      [hit(0, 'Ann', 'Ogre'), hit(10, 'Ann', 'Ogre'), hit(130, 'Ann', 'Ogre')],
      [
        [0, 10, 'unknown', 'timeout'],
        [130, 0, 'unknown', 'end_of_input'],
      ],
    ],
    [
      'only a different zone ends a fight',
      [hit(0, 'Ann', 'Ogre'), at(8, 'map_change', { to: 7 }), hit(10, 'Ann', 'Ogre'), at(20, 'map_change', { to: 8 })],
      [[0, 10, 'unknown', 'territory_changed']],
    ],
    [
      'a mark just after the first hit belongs to it',
      [hit(0, 'Ann', 'Ogre'), start(1, 'encounter'), end(9, 'encounter', 'wipe')],
      [[0, 9, 'wipe', 'wipe']],
    ],
    [
      'a boss pulled in the middle of trash is a fight of its own',
      [hit(0, 'Ann', 'Ogre'), start(30, 'encounter'), end(40, 'encounter', 'kill')],
      [
        [0, 0, 'unknown', 'superseded'],
        [30, 10, 'kill', 'victory'],
      ],
    ],
    [
      'unqualified marks are taken at their word',
      [start(0), end(1), start(2), end(3, undefined, 'kill')],
      [
        [0, 1, 'unknown', 'combat_exit'],
        [2, 1, 'kill', 'victory'],
      ],
    ],
    [
      'a marked fight whose end is lost still ends',
      [start(0, 'encounter'), hit(5, 'Ann', 'Ogre'), heal(700, 'Bo', 'Ann')],
      [[0, 5, 'unknown', 'timeout']],
    ],
    [
      'a tracker outlasts idleness, zones, outages and being announced again',
      [
        start(0, 'tracker'),
        at(50, 'map_change', { to: 9 }),
        at(60, 'gap', {}),
        start(9000, 'tracker'),
        end(90_000, 'tracker'),
      ],
      [[0, 90_000, 'unknown', 'combat_exit']],
    ],
    [
      'logs joined out of order stay apart',
      [hit(5000, 'Ann', 'Ogre'), hit(0, 'Ann', 'Ogre')],
      [
        [5000, 0, 'unknown', 'timeout'],
        [0, 0, 'unknown', 'end_of_input'],
      ],
    ],
  ])('%s', (_, events, expected) => expect(outline(events)).toEqual(expected));

  it.each([
    ['a tick', [hit(0, 'Ann', 'Ogre', 5, { periodic: true })]],
    ['a fall', [hit(0, undefined, 'Ann')]],
    ['friendly fire', [hit(0, 'Bo', 'Ann')]],
    ['two NPCs', [actor('Guard', 'npc'), hit(0, 'Guard', 'Ogre')]],
    [
      'a stranger',
      [actor('Ann', 'player', { local: true }), at(-9, 'party_change', { memberIds: [] }), hit(0, 'Bo', 'Ogre')],
    ],
    ['a zero timestamp', [{ ...hit(0, 'Ann', 'Ogre'), timestamp: 0 }]],
    ['an end alone', [end(0, 'duty', 'wipe')]],
  ])('%s starts nothing', (_, events) => expect(outline(events)).toEqual([]));

  it('keeps a key whole, and notes its bosses', () => {
    const boss = [start(100, 'encounter', { name: 'Ogre' }), end(160, 'encounter', 'wipe')];
    expect(summariesOf([start(0, 'key', { name: 'Cave +9' }), ...boss, end(500, 'key', 'kill')])).toMatchObject([
      {
        name: 'Cave +9',
        outcome: 'kill',
        segments: [{ name: 'Ogre', fromMs: 100_000, toMs: 160_000, outcome: 'wipe' }],
      },
    ]);
  });

  it("keeps a producer's own id unless it is taken", () => {
    const encounterId = 'ab'.repeat(16);
    const archive = [
      start(0, 'encounter', { encounterId, partialStart: true, jobId: 19 }),
      end(4, 'encounter', undefined, { reason: 'logout' }),
    ];
    const [first, second] = summariesOf([...archive, ...archive]);
    expect(first).toMatchObject({ id: encounterId, partialStart: true, jobId: 19, endReason: 'logout' });
    expect(second.id).toMatch(/^[0-9a-f]{32}$/);
    expect(second.id).not.toBe(encounterId);
  });
});

describe('what a fight holds', () => {
  it('has the roster, statuses in force and pre-pull actions, none of which move its start', () => {
    const [{ summary, events }] = split([
      ...SCENE.map((event) => ({ ...event, timestamp: T0 - 3_000_000 })),
      gain(-50, 'Ann', 'Ann', 'Food'),
      gain(-50, 'Ann', 'Ann', 'Expired', { durationMs: 1000 }),
      gain(-50, 'Ann', 'Ann', 'Lost'),
      loss(-45, undefined, 'Ann', 'Lost'),
      cast(-40, 'Bo', 'Too early'),
      cast(-2, 'Bo', 'Potion'),
      hit(0, 'Ann', 'Ogre'),
    ]);
    expect(summary).toMatchObject({ startedAt: T0, zone: 'Cave', game: 'test', partialStart: false, eventCount: 7 });
    const names = events.map(({ data }) => data.name ?? data.statusName ?? data.actionName);
    expect(names).toEqual(['Cave', 'Ann', 'Bo', 'Ogre', 'Food', 'Potion', 'Strike']);
  });

  it("keeps the deaths that trail a wipe, and the boss's lowest HP from before it", () => {
    const pull = [
      hit(0, 'Ann', 'Ogre', 100, { hpBefore: 1000 }),
      hit(5, 'Ann', 'Ogre', 150, { hpAfter: 425 }),
      end(9, 'duty', 'wipe'),
    ];
    const trail = [death(11, 'Ann'), at(12, 'hp', { actorId: 'Ogre', hp: 0 }), death(60, 'Bo')];
    expect(summariesOf([...SCENE, ...pull, ...trail])).toMatchObject([
      { name: 'Ogre', durationMs: 9000, deaths: 1, bossHpPercent: 42.5 },
    ]);
  });

  it('takes the largest enemy for the boss', () => {
    const events = [
      actor('Rat', 'npc', { maxHp: 10 }),
      hit(0, 'Ann', 'Rat'),
      hit(1, 'Ann', 'Ogre'),
      hit(2, 'Ann', 'Rat'),
      death(3, 'Rat'),
    ];
    expect(summariesOf([...SCENE, ...events])).toMatchObject([
      { name: 'Ogre', outcome: 'unknown', enemyNames: ['Rat', 'Ogre'] },
    ]);
  });

  it.each([
    ['no zone came before it', [...SCENE.slice(1), hit(0, 'Ann', 'Ogre')]],
    ['its enemy was already wounded', [...SCENE, hit(0, 'Ann', 'Ogre', 10, { hpBefore: 500 })]],
    ['only its end is marked', [...SCENE, hit(0, 'Ann', 'Ogre'), end(5, 'encounter', 'kill')]],
  ])('is partial when %s', (_, events) => expect(summariesOf(events)).toMatchObject([{ partialStart: true }]));

  it("counts neither a pet's death nor a feigned one", () => {
    const events = [
      actor('Turret', 'pet', { ownerId: 'Ann' }),
      hit(0, 'Ann', 'Ogre'),
      death(1, 'Turret'),
      at(2, 'feigned_death', { targetId: 'Ann' }),
    ];
    expect(summariesOf([...SCENE, ...events])).toMatchObject([{ deaths: 0, outcome: 'unknown' }]);
  });

  it('leaves private messages out', () => {
    const [{ events }] = split([start(0), at(1, 'chat', { channel: 'tell' }), at(2, 'chat', { channel: 'party' })]);
    expect(events.map(({ data }) => data.channel)).toEqual([undefined, 'party']);
  });
});

describe('the silence that would end a fight', () => {
  it.each([
    ['none without a fight', [], Infinity],
    ['seconds after a kill', [hit(0, 'Ann', 'Ogre'), end(9, 'duty', 'kill'), death(11, 'Ogre')], 3000],
    ['the rest of the idle time in a lull', [hit(0, 'Ann', 'Ogre'), heal(20, 'Bo', 'Ann')], 100_000],
    ['none for a tracker', [start(0, 'tracker')], Infinity],
  ])('is %s', (_, events, expected) => {
    expect(new Recording().push([...SCENE, ...events]).splitter.silenceNeededMs(DEFAULT_FIGHT_SETTINGS)).toBe(expected);
  });
});

describe('saved state', () => {
  const night = [...simulateRaid({ startAt: T0, pullMs: 30_000 })];
  const unmarked = night.filter((event) => !event.type.startsWith('combat_'));

  it('finds the simulated pulls with their marks and without', () => {
    for (const events of [night, unmarked])
      expect(summariesOf(events).map((fight) => fight.outcome)).toEqual(['wipe', 'wipe', 'kill']);
  });

  it('gives the same fights when restored after every event', () => {
    for (const events of [night, unmarked]) expect(split(events, { restartsAfter: () => true })).toEqual(split(events));
  });

  it('writes one small part for a hit', () => {
    const recording = new Recording();
    const events = recorded([...SCENE, hit(0, 'Ann', 'Ogre'), hit(1, 'Ann', 'Ogre')]);
    const written = events.map((event) => {
      recording.splitter.push(event, DEFAULT_FIGHT_SETTINGS);
      return recording.save();
    });
    expect(written.at(-1)).toEqual(['fight']);
    expect(JSON.stringify(recording.saved.get('fight')).length).toBeLessThan(500);
  });

  it('stays bounded in a crowd, and still knows the players', () => {
    const crowd = Array.from({ length: 5000 }, (_, n) => [
      actor(`n${n}`, 'npc'),
      gain(-9, 'x', `n${n}`, 'Aura'),
      cast(-9, `n${n}`),
    ]);
    const recording = new Recording().push([...SCENE, ...crowd.flat()]);
    recording.save();
    expect(recording.saved.size).toBeLessThan(4000);
    expect(recording.saved.has('player:Ann')).toBe(true);
  });

  it('survives any payload, and restores from it alike', () => {
    const value = fc.oneof(
      fc.constantFrom('Ann', 'Ogre', 'flag', 'key', 'kill', 'npc', '__proto__', 1e308, -1e308),
      fc.jsonValue({ maxDepth: 1 }),
    );
    const keys =
      'sourceId targetId actorId ownerId role mark outcome amount hp maxHp hpBefore hpAfter name to memberIds missed'.split(
        ' ',
      );
    const types =
      'damage heal death actor actor_removed hp cast status_gain status_loss combat_start combat_end map_change party_change gap';
    const event = fc.record({
      type: fc.constantFrom(...types.split(' ')),
      timestamp: fc.integer({ min: T0, max: T0 + 20_000 }),
      data: fc.option(fc.dictionary(fc.constantFrom(...keys), value, { minKeys: 4 })),
    });
    const property = fc.property(fc.array(event, { size: 'medium' }), (events) => {
      expect(split([...SCENE, ...events], { restartsAfter: () => true })).toEqual(split([...SCENE, ...events]));
    });
    fc.assert(property, { seed: 3, numRuns: 60 });
  });
});
