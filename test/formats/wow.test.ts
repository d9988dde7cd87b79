import { afterEach, describe, expect, it, vi } from 'vitest';
import { wow } from '../../src/formats/wow/wow.js';
import { dataOf, decodeLines, decodeResuming, faultOf, NOW } from './decode-lines.js';

const [MAGE_ID, BOSS_ID, IMP_ID] = [
  'Player-9-00C0FFEE',
  'Creature-0-1-2-3-400-000000BEEF',
  'Creature-0-1-2-3-500-000000CAFE',
];
const MAGE = `${MAGE_ID},"Wick-Emberfall",0x511,0x0`;
const BOSS = `${BOSS_ID},"Grol, the \\"Unready\\"",0x10a48,0x0`;
const IMP = `${IMP_ID},"Imp",0x2111,0x0`;
const NO_ID = '0000000000000000';
const NOBODY = `${NO_ID},nil,0x80000000,0x80000000`;
const SPARK = '77,"Spark",0x4';
const HIT = '900,1000,50,4,0,0,30,1,nil,nil';

const block = (id, length = 17, { ownerId = NO_ID, maxHp = 5000 } = {}) => [
  id,
  ownerId,
  40,
  maxHp,
  ...Array(length - 9).fill(0),
  '1.50',
  '2.50',
  7,
  '3.1416',
  60,
];
const line = (...fields) => `5/6/2025 20:00:00.000-4  ${fields.flat().join(',')}`;
const decode = (...lines) => decodeLines(wow, lines);
const typesOf = (...lines) => decode(...lines).flatMap((event) => (event.type === 'actor' ? [] : event.type));
const zoneAt = (stamp) => `${stamp}  ZONE_CHANGE,1,"Keep",0`;

function timesOf(stamps, options = {}) {
  const events = decodeLines(wow, stamps.map(zoneAt), options);
  expect(decodeResuming(wow, stamps.map(zoneAt), options)).toEqual(events);
  return events.map((event) => new Date(event.timestamp).toISOString().slice(0, 16));
}

afterEach(() => vi.unstubAllEnvs());

describe('WoW times', () => {
  it('read an offset with or without a sign, over the option', () => {
    const stamps = ['-4', '9', '5.5', '0'].map((offset) => `5/6/2025 12:00:00.123${offset}`);
    expect(timesOf(stamps, { timeZone: 'Asia/Tokyo' })).toEqual([
      '2025-05-06T16:00',
      '2025-05-06T03:00',
      '2025-05-06T06:30',
      '2025-05-06T12:00',
    ]);
  });

  it.each([
    ['5/30', '2026'],
    ['6/3', '2025'],
    ['2/29', '2024'],
  ])('put %s in %s, the latest year that is not to come', (date, year) => {
    expect(timesOf([`${date} 12:00:00.000`])[0].slice(0, 4)).toBe(year);
  });

  it('pass New Year, even with a line out of order', () => {
    const stamps = ['12/31 23:59:59.998', '1/1 00:00:00.001', '12/31 23:59:59.999', '1/1 00:00:00.002'];
    expect(timesOf(stamps, { year: 2022 }).map((time) => time.slice(0, 4))).toEqual(['2022', '2023', '2022', '2023']);
  });

  it.each(['UTC', 'Asia/Seoul', 'America/Denver'])('run on through both clock changes on a host in %s', (hostZone) => {
    vi.stubEnv('TZ', hostZone);
    const stamps = [
      '3/26 01:59',
      '3/26 03:00',
      '10/29 02:30',
      '10/29 02:59',
      '10/29 02:00',
      '10/29 02:59',
      '10/29 03:00',
    ];
    const times = timesOf(
      stamps.map((stamp) => `${stamp}:00.000`),
      { year: 2023, timeZone: 'Europe/Paris' },
    );
    expect(times.map((time) => time.slice(11))).toEqual([
      '00:59',
      '01:00',
      '00:30',
      '00:59',
      '01:00',
      '01:59',
      '02:00',
    ]);
  });

  it.each(['+02:00', '+0200', '2', 'UTC+2'])('take %s as a zone', (timeZone) => {
    expect(timesOf(['5/6 12:00:00.000'], { year: 2020, timeZone })).toEqual(['2020-05-06T10:00']);
  });

  it('refuse an unknown zone, and a date that does not exist', () => {
    expect(faultOf(() => timesOf([], { timeZone: 'Azeroth/Orgrimmar' }))).toBe('invalid_argument');
    expect(faultOf(() => timesOf(['2/30 12:00:00.000']))).toBe('malformed_input');
  });

  it('state only what was assumed', () => {
    const notesOf = (stamp, options = {}) => {
      const decoder = wow.createDecoder({ now: NOW, ...options });
      decoder.decode(zoneAt(stamp));
      return decoder.notes();
    };
    expect(notesOf('5/6 12:00:00.000')).toEqual([expect.stringContaining('2026'), expect.stringContaining('UTC')]);
    expect(notesOf('5/6 12:00:00.000', { year: 2020, timeZone: 'UTC' })).toEqual([]);
    expect(notesOf('5/6/2025 12:00:00.0002')).toEqual([]);
  });
});

describe('WoW hits and heals', () => {
  it.each([
    [16, []],
    [17, []],
    [18, ['ST']],
    [19, ['ST']],
    [23, ['AOE', '0']],
  ])('are read after a block of %i fields', (length, suffix) => {
    const events = decode(
      line('SPELL_PERIODIC_DAMAGE', MAGE, BOSS, SPARK, block(BOSS_ID, length), HIT, suffix),
      line('SPELL_HEAL', MAGE, MAGE, SPARK, block(MAGE_ID, length), '300,300,120,0,nil'),
    );
    const parties = {
      sourceId: MAGE_ID,
      sourceName: 'Wick-Emberfall',
      targetId: BOSS_ID,
      targetName: 'Grol, the "Unready"',
    };
    const hit = { amount: 900, critical: true, periodic: true, overkill: 50, absorbed: 30, hpAfter: 40, maxHp: 5000 };
    expect(dataOf(events, 'damage')).toEqual([
      { ...parties, actionId: '77', actionName: 'Spark', ...hit, x: 1.5, y: 2.5 },
    ]);
    expect(dataOf(events, 'heal')).toMatchObject([{ amount: 300, overheal: 120, critical: false, periodic: false }]);
  });

  it("count a swing once, and take the victim's HP from its echo", () => {
    const events = decode(
      line('SWING_DAMAGE', BOSS, MAGE, block(BOSS_ID, 16), HIT),
      line('SWING_DAMAGE_LANDED', BOSS, MAGE, block(MAGE_ID, 16, { maxHp: 100 }), HIT),
    );
    expect(dataOf(events, 'damage').map((hit) => [hit.actionName, hit.hpAfter])).toEqual([['Melee', undefined]]);
    expect(dataOf(events, 'hp')).toMatchObject([{ actorId: MAGE_ID, hp: 40, hpInPercent: true }]);
  });

  it('count split damage, and not support damage', () => {
    const lines = ['SPELL_DAMAGE_SUPPORT', 'DAMAGE_SPLIT'].map((event) =>
      line(event, MAGE, IMP, SPARK, block(IMP_ID), HIT),
    );
    expect(typesOf(...lines)).toEqual(['wow_spell_damage_support', 'damage']);
  });

  it('name a fall, which has no source', () => {
    const [fall] = dataOf(decode(line('ENVIRONMENTAL_DAMAGE', NOBODY, MAGE, block(MAGE_ID), 'Falling', HIT)), 'damage');
    expect(fall).toMatchObject({ actionName: 'Falling', amount: 900, environmental: true });
    expect(fall).not.toHaveProperty('sourceId');
  });

  it.each([
    ['a spell', [SPARK]],
    ['melee', []],
  ])('credit a shield once for %s', (_, spell) => {
    const events = decode(
      line('SPELL_ABSORBED', BOSS, IMP, spell, MAGE, '11,"Barrier",0x2,250,400,nil'),
      line('SWING_MISSED', BOSS, IMP, 'ABSORB,nil,250,400,nil'),
    );
    expect(events.filter((event) => event.data.amount)).toMatchObject([
      {
        type: 'absorb',
        subject: IMP_ID,
        data: { sourceId: MAGE_ID, actionName: 'Barrier', amount: 250, attackerId: BOSS_ID },
      },
    ]);
  });

  it('are malformed when cut to the length of an older layout', () => {
    const fields = line('SPELL_HEAL', MAGE, MAGE, SPARK, block(MAGE_ID, 19), '1,1,1,0,nil').split(',');
    for (const length of [33, 34])
      expect(faultOf(() => decode(fields.slice(0, length).join(',')))).toBe('malformed_input');
  });
});

describe('WoW actors', () => {
  const swing = (ownerId) => line('SWING_DAMAGE', IMP, BOSS, block(IMP_ID, 17, { ownerId }), HIT);

  it('are announced on first sight and on a change', () => {
    expect(
      dataOf(decode(swing(), swing(), swing(MAGE_ID), swing(MAGE_ID)), 'actor').map(({ role, hostile, ownerId }) => [
        role,
        hostile,
        ownerId,
      ]),
    ).toEqual([
      ['pet', false, undefined],
      ['npc', true, undefined],
      ['pet', false, MAGE_ID],
    ]);
  });

  it('belong to the player who summoned them, unless they turn out to be enemies', () => {
    const summon = (unit) => line('SPELL_SUMMON', MAGE, unit, SPARK);
    const lines = [summon(IMP), summon(BOSS), swing(), line('SWING_DAMAGE', BOSS, MAGE, block(BOSS_ID), HIT)];
    expect(dataOf(decode(...lines), 'damage').map((hit) => hit.ownerId)).toEqual([MAGE_ID, undefined]);
    expect(decodeResuming(wow, lines)).toEqual(decode(...lines));
  });

  it('die once, and not by feigning', () => {
    const lines = [['1'], ['0'], []].map((feigned) => line('UNIT_DIED', NOBODY, MAGE, feigned));
    expect(typesOf(line('PARTY_KILL', BOSS, MAGE, 0), ...lines)).toEqual([
      'wow_party_kill',
      'feigned_death',
      'death',
      'death',
    ]);
  });

  it('keep a status until its last stack goes', () => {
    const aura = (event, ...amount) => line(`SPELL_AURA_${event}`, MAGE, BOSS, SPARK, 'DEBUFF', amount);
    expect(
      decode(aura('APPLIED', 5000), aura('REMOVED_DOSE', 2), aura('REMOVED'))
        .slice(2)
        .map(({ type, data }) => [type, data.statusId, data.debuff, data.stacks]),
    ).toEqual([
      ['status_gain', '77', true, undefined],
      ['status_gain', '77', true, 2],
      ['status_loss', '77', true, undefined],
    ]);
  });

  it('stop casting when interrupted', () => {
    expect(decode(line('SPELL_INTERRUPT', MAGE, BOSS, SPARK, '88,"Doom",32')).at(-1)).toMatchObject({
      type: 'cast_stop',
      subject: BOSS_ID,
      data: { sourceId: BOSS_ID, actionName: 'Doom' },
    });
  });

  it('bring their specialization and auras into a fight', () => {
    const events = decode(
      line('COMBATANT_INFO', MAGE_ID, '1,5,6,63,[(1,2,1)],(0,0),[(9,9,(),())]', `[${MAGE_ID},1459,${IMP_ID},77]`, 0),
    );
    expect(dataOf(events, 'actor')).toMatchObject([{ job: 'Fire Mage', jobId: 63 }]);
    expect(dataOf(events, 'status_gain').map((status) => [status.sourceId, status.statusId])).toEqual([
      [MAGE_ID, '1459'],
      [IMP_ID, '77'],
    ]);
  });
});

describe('WoW marks and other lines', () => {
  it('mark encounters and keys', () => {
    const events = decode(
      line('CHALLENGE_MODE_START,"Deep Vault",20,3,12,[9,10]'),
      line('ENCOUNTER_START,7,"Grol, Again",8,5,20'),
      line('ENCOUNTER_END,7,"Grol, Again",8,5,0'),
      line('CHALLENGE_MODE_END,20,1,12,900000'),
    );
    expect(events.map((event) => event.data)).toMatchObject([
      { mark: 'key', name: 'Deep Vault +12', game: 'wow' },
      { mark: 'encounter', name: 'Grol, Again', game: 'wow' },
      { mark: 'encounter', outcome: 'wipe' },
      { mark: 'key', outcome: 'kill' },
    ]);
  });

  it.each([
    ['3v3', 1, 'kill'],
    ['3v3', 0, 'wipe'],
    ['Rated Solo Shuffle', 1, 'unknown'],
  ])('end a %s match won by team %i as %s', (bracket, winner, outcome) => {
    const lines = [
      line('ARENA_MATCH_START,5,1', bracket, 1),
      line('COMBATANT_INFO', MAGE_ID, '1,63,[]'),
      line('SPELL_CAST_START', MAGE, NOBODY, SPARK),
      line('ARENA_MATCH_END', winner, '60,0,0'),
    ];
    expect(decodeResuming(wow, lines).at(-1).data).toEqual({ mark: 'arena', outcome });
  });

  it('give an emote as chat without its markup', () => {
    const [event] = decode(
      line('EMOTE', BOSS_ID, '"Grol"', NO_ID, 'nil', '"Run, |cFFFF0000|Hspell:88|h[Doom]|h|r comes!'),
    );
    expect(event).toMatchObject({ type: 'chat', data: { sender: 'Grol', message: '"Run, [Doom] comes!' } });
  });

  it('keep an unknown event with its fields', () => {
    expect(decode(line('WEATHER_CHANGE,4,"Rain"'))).toMatchObject([
      { type: 'wow_weather_change', kind: 'log', data: { fields: ['4', 'Rain'] } },
    ]);
  });

  it.each([
    'noise',
    line('ZONE_CHANGE,1,"Kee'),
    line('ENCOUNTER_END,7,"Grol",8,5'),
    line('UNIT_DIED', NOBODY, MAGE, ''),
  ])('refuse the last line %s and go on', (text) => {
    const decoder = wow.createDecoder({ now: NOW });
    expect(faultOf(() => decoder.decode(text, true))).toBe('malformed_input');
    expect(decoder.decode(zoneAt('5/6 12:00:00.000'))).toHaveLength(1);
  });
});
