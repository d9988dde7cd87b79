import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { wow } from '../../../src/formats/wow/wow.js';
import { dataOf, decodeLines, decodeResuming } from '../../formats/decode-lines.js';
import { summariesOf } from '../split.js';
import { caseLines, importLines } from './logs.js';

const ANNIKA = 'Player-1-000000A1,"Annika",0x511,0x0';
const BORRIN = 'Player-1-000000A2,"Borrin",0x512,0x0';
const XANDOR = 'Player-1-000000B1,"Xandor",0x548,0x0';
const YSOLDE = 'Player-1-000000B2,"Ysolde",0x548,0x0';
const NOBODY = '0000000000000000,nil,0x80000000,0x80000000';
const creature = (name, flags = '0xa48') => `Creature-0-1-1-1-${name.length}-00000001,"${name}",${flags},0x0`;
const OGRE = creature('Stone Ogre');

function line(seconds, ...fields) {
  const time = new Date(Date.UTC(2026, 2, 1, 20) + Math.round(seconds * 1000)).toISOString().slice(11, 23);
  return `3/1/2026 ${time}0  ${fields.join(',')}`;
}
const block = (unit, { hp = 500, maxHp = 9000, at = '1.00,2.00' } = {}) =>
  `${unit.split(',')[0]},0000000000000000,${hp},${maxHp},0,0,0,0,0,0,0,0,0,0,${at},1,1.5000,80`;
const hit = (seconds, source, target, { amount = 100, overkill = -1, ...state } = {}) =>
  line(
    seconds,
    'SPELL_DAMAGE',
    source,
    target,
    '1,"Strike",0x1',
    block(target, state),
    amount,
    amount,
    overkill,
    '1,0,0,0,nil,nil,nil,ST',
  );
const cast = (seconds, source, state) =>
  line(seconds, 'SPELL_CAST_SUCCESS', source, NOBODY, '1,"Strike",0x1', block(source, state));
const aura = (seconds, change, target, name, kind = 'BUFF') =>
  line(seconds, `SPELL_AURA_${change}`, target, target, name.length, `"${name}"`, '0x1', kind);
const died = (seconds, unit, feigned = 0) => line(seconds, 'UNIT_DIED', NOBODY, unit, feigned);
const zone = (seconds, id, name = 'Test Caves') => line(seconds, 'ZONE_CHANGE', id, `"${name}"`, 0);

/** The fights of a log, which must not depend on where the recorder was restarted. */
function fightsOf(lines) {
  const events = decodeLines(wow, lines);
  expect(decodeResuming(wow, lines)).toEqual(events);
  const fights = summariesOf(events);
  expect(summariesOf(events, { restartsAfter: () => true })).toEqual(fights);
  return fights;
}

describe('layouts', () => {
  const totals = async (call, metric) =>
    (await call('combat_breakdown', { metric })).rows.map(({ name, total }) => [name, total]);

  it("reads today's Classic, whose block has 18 fields", async () => {
    const { call } = await importLines(caseLines('wow-classic-18-fields'));
    expect(await totals(call, 'damage')).toEqual([['Annika-Testrealm-EU', 1000]]);
    expect(await totals(call, 'taken')).toEqual([['Annika-Testrealm-EU', 300]]);
    expect(await totals(call, 'healing')).toEqual([['Borrin-Testrealm-EU', 200]]);
    const { actors } = await call('combat_state', { atMs: 2500, actor: 'me' });
    expect(actors).toMatchObject([{ hp: 70, maxHp: 100, hpInPercent: true }]);
  });

  it.each([
    ['in the block', (text) => text.replace(',10.50,', ',0,7,10.50,')],
    ['after the block', (text) => text.replace(',1.5000,80', ',1.5000,80,3,4')],
    ['at the end', (text) => (/DAMAGE|HEAL/.test(text) ? `${text},nil,5` : text)],
  ])('reads a later patch that adds fields %s', (_, patch) => {
    const lines = caseLines('wow-classic-18-fields');
    expect(lines.map(patch)).not.toEqual(lines);
    expect(decodeLines(wow, lines.map(patch))).toEqual(decodeLines(wow, lines));
  });

  it('reads client 3.3.5', async () => {
    const { call, fights } = await importLines(caseLines('wow-335'));
    expect(fights).toMatchObject([{ name: 'Stone Ogre', game: 'wow', outcome: 'kill' }]);
    expect(await totals(call, 'damage')).toEqual([['Annika', 1000]]);
    expect((await call('combat_state')).note).toContain('no positions');
  });

  describe('of client 3.3.5', () => {
    const [me, ogre, rat] = [
      '0x0E00000000000001,"Annika",0x511',
      '0xF130002329000001,"Ogre",0xa48',
      '0xF130002330000002,"Rat",0xa48',
    ];
    const swing = (seconds, source, target, amount) =>
      line(seconds, 'SWING_DAMAGE', source, target, amount, '0,1,0,0,0,nil,nil,nil');

    it('have their own order of amounts', () => {
      const events = decodeLines(wow, [
        line(1, 'SPELL_DAMAGE', ogre, me, '5,"Club",0x1,900,50,1,0,20,30,1,nil,nil'),
        line(2, 'SPELL_HEAL', me, me, '6,"Mend",0x2,400,150,0,1'),
        line(3, 'SWING_MISSED', ogre, me, 'ABSORB,70'),
        line(4, 'ENVIRONMENTAL_DAMAGE,0x0000000000000000,nil,0x80000000', me, 'FALLING,80,0,1,0,0,0,nil,nil,nil'),
        line(5, 'SPELL_AURA_APPLIED_DOSE', ogre, me, '7,"Bruise",0x1,DEBUFF,3'),
        line(6, 'SPELL_CAST_SUCCESS', me, ogre, '75,"Auto Shot",0x1'),
        swing(7, '0xF140000001000003,"Wolfie",0x1111', ogre, 10),
      ]);
      expect(events.filter(({ type }) => type !== 'actor').map(({ data }) => data)).toMatchObject([
        { amount: 900, overkill: 50, blocked: true, absorbed: 30, critical: true },
        { amount: 400, overheal: 150, critical: true },
        { reason: 'absorb', absorbed: 70 },
        { actionName: 'FALLING', amount: 80, environmental: true },
        { statusId: '7', stacks: 3, debuff: true },
        { autoAttack: true },
        { amount: 10, ownerId: '0x0E00000000000001' },
      ]);
    });

    it('have no HP, so the boss is the enemy that took most damage', () => {
      const lines = [swing(1, me, rat, 50), swing(2, me, ogre, 900), swing(3, me, rat, 50)];
      expect(fightsOf(lines)).toMatchObject([{ name: 'Ogre' }]);
    });

    it('mark no bosses, so a long fight is not trash', () => {
      expect(fightsOf([swing(1, me, ogre, 900), swing(90, me, ogre, 900)])).toMatchObject([{ trash: false }]);
    });
  });
});

describe('deaths', () => {
  const deathIn = async (lines) => (await (await importLines(lines)).call('combat_deaths')).deaths[0];

  it('name an instant kill', async () => {
    const death = await deathIn(caseLines('wow-instakill'));
    expect(death.killingBlow).toMatchObject({
      actionName: 'Swallow Whole',
      sourceName: 'Stone Ogre',
      instantKill: true,
    });
    expect([death.noLethalHit, death.killingBlow.inferred]).toEqual([undefined, undefined]);
  });

  it('name damage that was taken for an ally', async () => {
    const { call } = await importLines(caseLines('wow-damage-split'));
    expect((await call('combat_deaths')).deaths).toMatchObject([
      { killingBlow: { actionName: 'Shared Burden', amount: 5000, redirected: true }, overkill: 500 },
    ]);
    expect((await call('combat_breakdown', { metric: 'taken' })).total).toBe(5500);
  });

  it('count a drain of health, and not one of mana', () => {
    const drain = (powerType) =>
      line(1, 'SPELL_PERIODIC_LEECH', OGRE, ANNIKA, '9,"Sip",0x20', block(ANNIKA), 250, powerType, 250, 9000);
    expect(dataOf(decodeLines(wow, [drain(-2), drain(0)]), 'damage')).toMatchObject([{ amount: 250, periodic: true }]);
  });

  it('show the auras that the death itself removed before the blow', async () => {
    const { killingBlow } = await deathIn([
      ...['Wall', 'Barkskin', 'Haste'].map((name) => aura(0, 'APPLIED', ANNIKA, name)),
      hit(1, ANNIKA, OGRE),
      aura(4.5, 'REMOVED', ANNIKA, 'Haste'),
      aura(4.96, 'REMOVED', ANNIKA, 'Wall'),
      aura(4.995, 'REMOVED', ANNIKA, 'Barkskin'),
      hit(5, OGRE, ANNIKA, { hp: 0, overkill: 5 }),
      died(5.01, ANNIKA),
    ]);
    expect(killingBlow.victimStatuses).toEqual(['Wall', 'Barkskin']);
  });

  it('are placed where the victim was last seen, as a target or as a source', async () => {
    const { call } = await importLines([
      hit(1, ANNIKA, OGRE, { at: '50.00,60.00' }),
      hit(2, OGRE, ANNIKA, { at: '1.00,2.00' }),
      line(3, 'SWING_DAMAGE', BORRIN, OGRE, block(BORRIN, { at: '-7.25,8.00' }), '5,5,-1,1,0,0,0,nil,nil,nil'),
      cast(4, ANNIKA, { at: '3.50,-4.75' }),
      died(5, ANNIKA),
    ]);
    expect((await call('combat_deaths')).deaths[0].position).toEqual({ x: 3.5, y: -4.75 });
    const { actors, note } = await call('combat_state', { atMs: 2500 });
    expect([note, ...actors.map(({ name, position }) => [name, position.x, position.y])]).toEqual([
      undefined,
      ['Stone Ogre', 50, 60],
      ['Annika', 1, 2],
      ['Borrin', -7.25, 8],
    ]);
  });
});

it('gives interrupts and dispels as neutral events', () => {
  const events = decodeLines(wow, [
    line(1, 'SPELL_INTERRUPT', ANNIKA, OGRE, '2,"Kick",0x1,88,"Doom",32'),
    line(2, 'SPELL_DISPEL', ANNIKA, BORRIN, '3,"Cure",0x1,89,"Rot",8,DEBUFF'),
    line(3, 'SPELL_STOLEN', ANNIKA, OGRE, '4,"Steal",0x1,90,"Might",2,BUFF'),
    line(4, 'SPELL_DISPEL_FAILED', ANNIKA, OGRE, '3,"Cure",0x1,90,"Might",2'),
  ]);
  expect(dataOf(events, 'interrupt')).toMatchObject([
    { sourceName: 'Annika', actionName: 'Kick', otherActionName: 'Doom' },
  ]);
  expect(dataOf(events, 'dispel')).toMatchObject([
    { targetName: 'Borrin', statusName: 'Rot', debuff: true },
    { targetName: 'Stone Ogre', statusName: 'Might', debuff: false },
  ]);
});

describe('a key', () => {
  const repair = caseLines('wow-key-repair');
  const left = repair.findIndex((text) => text.includes('Outside')) + 1;

  it('that is left and re-entered is one fight', async () => {
    const { fights, call } = await importLines(repair);
    expect(fights).toMatchObject([{ name: 'Test Caves +10', durationMs: 101_000, outcome: 'kill' }]);
    expect(fights[0].mixedClocks).toBeUndefined();
    expect((await call('combat_breakdown')).total).toBe(3000);
  });

  it('does not take in a fight outside', () => {
    expect(fightsOf(repair.toSpliced(left, 0, hit(65, ANNIKA, creature('Boar'))))).toMatchObject([
      { name: 'Test Caves +10', outcome: 'kill', enemyNames: ['Cave Troll', 'Stone Ogre'] },
      { name: 'Boar' },
    ]);
  });

  it('that is reset and run again is two fights', () => {
    const lines = repair.toSpliced(left + 1, 0, line(80, 'CHALLENGE_MODE_END,900,0,0,0,0.000000,0.000000'));
    expect(fightsOf(lines)).toMatchObject([
      { outcome: 'unknown', durationMs: 9000, endReason: 'territory_changed' },
      { outcome: 'kill' },
    ]);
  });
});

describe('an arena', () => {
  it('ends a Solo Shuffle round at its first real death, with the teams of that round', async () => {
    const lines = caseLines('wow-shuffle-rounds').toSpliced(7, 0, died(5, ANNIKA, 1), died(6, creature('Totem')));
    const { fights } = await importLines(lines);
    expect(fights).toMatchObject([
      { outcome: 'kill', durationMs: 10_000 },
      { outcome: 'wipe', durationMs: 15_000 },
    ]);
    const ours = fightsOf(lines).map(({ players }) =>
      players.filter(({ team }) => team === 'ours').map(({ id }) => id.slice(-2)),
    );
    expect(ours).toEqual([
      ['A1', 'A2'],
      ['A1', 'B1'],
    ]);
  });

  it('of Classic has a result and teams, which an anonymous export does not name', async () => {
    const { fights, call } = await importLines(caseLines('wow-classic-arena'));
    const teams = {
      ours: ['Annika-Testrealm-EU', 'Borrin-Testrealm-EU'],
      theirs: ['Xandor-Testrealm-EU', 'Ysolde-Testrealm-EU'],
    };
    expect(fights).toMatchObject([{ name: "Blade's Edge Arena", outcome: 'kill', teams }]);
    const { path } = await call('combat_recording_export', { anonymise: true });
    expect(readFileSync(path, 'utf8')).not.toContain('Testrealm');
  });

  it.each([
    ['wipe', 'we lost more', [died(300, BORRIN), zone(330, 571)]],
    ['kill', 'they lost more', [died(300, XANDOR), zone(330, 571)]],
    ['unknown', 'each side lost one', [died(300, XANDOR), died(301, BORRIN), zone(330, 571)]],
    ['unknown', 'the log ends with both sides standing', [died(300, XANDOR)]],
    ['wipe', 'the opponent who died got up', [died(300, XANDOR), cast(302, XANDOR), died(305, BORRIN), zone(330, 571)]],
  ])('of Classic is a %s if %s', (outcome, _, ending) => {
    const opening = [
      zone(0, 559, 'Nagrand Arena'),
      hit(1, ANNIKA, XANDOR),
      hit(2, ANNIKA, creature('Snake')),
      hit(200, YSOLDE, BORRIN),
    ];
    const fights = fightsOf([...opening, ...ending]);
    expect(fights.map((fight) => [fight.name, fight.outcome, fight.bossId])).toEqual([
      ['Nagrand Arena', outcome, undefined],
    ]);
  });
});

describe("a fight's name", () => {
  const POT = creature('Pot', '0xa28');
  const smash = (seconds, options) => [hit(seconds, ANNIKA, POT, { hp: 0, ...options }), died(seconds, POT)];

  it.each([
    ['a pot', smash(1, { maxHp: 1, overkill: 99 }), 'Test Caves'],
    ['a sturdy neutral pot', [hit(1, ANNIKA, POT), ...smash(2)], 'Test Caves'],
    ['a pot, then a mob with less HP', [...smash(1), hit(2, ANNIKA, OGRE, { maxHp: 800 })], 'Stone Ogre'],
    [
      'a mob, then a pot',
      [hit(1, ANNIKA, OGRE), died(2, OGRE), ...smash(3, { amount: 50_000, overkill: 41_000 })],
      'Stone Ogre',
    ],
    ['a training dummy', [hit(1, ANNIKA, creature('Dummy', '0xa28'))], 'Dummy'],
    ['a weak mob that fought', [hit(0.5, POT, ANNIKA), ...smash(1, { maxHp: 1, overkill: 99 })], 'Pot'],
  ])('after %s', (_, lines, name) => {
    expect(fightsOf([zone(0, 900), ...lines])).toMatchObject([{ name, trash: true }]);
  });
});
