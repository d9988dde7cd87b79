import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { POSITION_EVENTS, tracksOf } from '../../../src/combat/analysis/positions.js';
import { act } from '../../../src/formats/act/act.js';
import { dataOf, decodeLines, decodeResuming } from '../../formats/decode-lines.js';
import {
  actionLine,
  actLine,
  actorLine,
  BOSS,
  damageLine,
  deathLine,
  HEALER,
  hpLine,
  NOBODY,
  statusLine,
  TANK,
  wipeLine,
  zoneLine,
} from '../../support/act-lines.js';
import { caseLines, importLines } from './logs.js';

const PULL = [
  zoneLine(0),
  ...[TANK, HEALER, BOSS].map((actor) => actorLine(0, actor)),
  damageLine(1000, TANK, BOSS, 10),
  damageLine(1000, HEALER, BOSS, 10),
];

describe('deaths', () => {
  it.each(['33', '36', '4A'])('name an action that killed by effect %s, without damage', async (effect) => {
    const { call } = await importLines(
      caseLines('act-instant-death').map((text) => text.replace('|33|0|', `|${effect}|0|`)),
    );
    const [death] = (await call('combat_deaths')).deaths;
    expect(death.killingBlow).toMatchObject({
      actionName: 'Death Spiral',
      sourceName: 'Stone Ogre',
      instantKill: true,
    });
    expect([death.noLethalHit, death.overkill, death.position]).toEqual([undefined, undefined, { x: 100, y: 100 }]);
    expect((await call('combat_breakdown', { metric: 'taken' })).total).toBe(500);
  });

  it.each([
    ['an invisible stand-in', 44, ['Reprisal']],
    ['a twin of the same size', BOSS.hp, []],
  ])("by %s of the boss show the boss's statuses or not", async (_, hp, statuses) => {
    const double = { ...BOSS, id: '40000B02', hp };
    const { call } = await importLines([
      ...PULL,
      actorLine(1000, double),
      statusLine(2000, TANK, BOSS, { name: 'Reprisal' }),
      damageLine(3000, double, HEALER, 999_999),
      statusLine(3500, HEALER, BOSS, { statusId: '4B', name: 'Addle' }),
      deathLine(5000, HEALER, double),
    ]);
    const [{ killingBlow }] = (await call('combat_deaths')).deaths;
    expect(killingBlow.attackerStatuses).toEqual(statuses);
    expect(killingBlow.lateStatuses?.length ?? 0).toBe(statuses.length);
  });
});

describe('actions', () => {
  const kick = (ms, actionId = '1D72', effects = []) =>
    actionLine(ms, TANK, BOSS, effects, { actionId, actionName: 'Kick' });
  const stop = (ms, reason = 'Interrupted') => actLine(23, ms, BOSS.id, BOSS.name, '99', 'Doom', reason);

  it.each([
    ['the action, then the stop', [kick(0), stop(600)], 1],
    ['the stop, then the action', [stop(0), kick(0)], 1],
    ['an unlisted action with the effect', [kick(0, 'ABC', ['4C', '0']), stop(600)], 1],
    ['two actions for one stop', [kick(0), kick(100), stop(600)], 1],
    ['an action that came too late', [stop(0), kick(700)], 0],
    ['an action that stopped nothing', [kick(0), stop(5000)], 0],
    ['a cast that was cancelled', [kick(0), stop(600, 'Cancelled')], 0],
  ])('give interrupts for %s', (_, lines, count) => {
    const interrupt = { sourceId: TANK.id, targetId: BOSS.id, actionName: 'Kick', otherActionName: 'Doom' };
    expect(dataOf(decodeResuming(act, lines), 'interrupt')).toMatchObject(Array(count).fill(interrupt));
  });

  it('give a cure with the name of its status', () => {
    const lines = [
      statusLine(0, BOSS, TANK, { statusId: '12', name: 'Poison' }),
      actionLine(1, HEALER, TANK, ['10', '120000']),
    ];
    expect(dataOf(decodeResuming(act, lines), 'dispel')).toMatchObject([
      { sourceId: HEALER.id, targetId: TANK.id, statusId: '12', statusName: 'Poison' },
    ]);
  });

  it('mark auto-attacks and limit breaks', () => {
    const events = decodeLines(act, [
      damageLine(0, TANK, BOSS, 1, { actionId: '07' }),
      damageLine(1, BOSS, TANK, 1, { actionId: '366', actionName: 'attack' }),
      damageLine(2, TANK, BOSS, 1, { actionId: 'C8' }),
      actionLine(3, TANK, BOSS, ['780003', '10000'], { actionId: 'FFF0' }),
      actionLine(4, BOSS, TANK, ['780003', '10000']),
    ]);
    expect(dataOf(events, 'cast').map((cast) => cast.autoAttack ?? false)).toEqual([true, true, false, false, false]);
    expect(dataOf(events, 'damage').map((hit) => hit.limitBreak ?? false)).toEqual([false, false, true, true, false]);
  });
});

describe('the state at an instant', () => {
  const lines = [
    ...PULL,
    statusLine(2000, HEALER, TANK, { statusId: '1', name: 'Regen' }),
    statusLine(2000, BOSS, TANK, { statusId: '2', name: 'Bleed' }),
    statusLine(2000, NOBODY, TANK, { statusId: '3', name: 'Doom' }),
    statusLine(2000, BOSS, BOSS, { statusId: '4', name: 'Fury' }),
    hpLine(6000, TANK, 5).replace('100.00|100.00', '91,256|-4.7E-05'),
    wipeLine(9000),
  ];
  const bearers = ({ actors }) => actors.map(({ name, statuses }) => [name, ...statuses.map((status) => status.name)]);

  it('can be only debuffs, or only who lacks a status', async () => {
    const { call } = await importLines(lines);
    expect(bearers(await call('combat_state', { debuffs: true }))).toEqual([[TANK.name, 'Bleed', 'Doom']]);
    expect(bearers(await call('combat_state', { lacking: 'regen' }))).toEqual([[HEALER.name]]);
    expect((await call('combat_state', { lacking: 'Regan' })).note).toContain('Nobody had a status "Regan"');
  });

  it('has positions, dated if they are old, which make tracks', async () => {
    const { call, recorder, fights } = await importLines(lines);
    const { actors } = await call('combat_state', { atMs: 6000 });
    expect(actors.map(({ position, positionAtMs }) => [position, positionAtMs])).toEqual([
      [{ x: 100, y: 100 }, 0],
      [{ x: 91.26, y: 0 }, undefined],
      [{ x: 100, y: 100 }, 0],
    ]);
    const { encounters } = recorder.forOwner;
    const fight = await encounters.load(encounters.get(fights[0].id).summary, POSITION_EVENTS);
    expect(tracksOf(fight).get(TANK.id)).toEqual([
      { atMs: -1000, x: 100, y: 100 },
      { atMs: 0, x: 100, y: 100 },
      { atMs: 5000, x: 91.26, y: 0 },
    ]);
  });
});

it('exports raw lines from the copy that has them, whichever copy is named', async () => {
  const lines = [...PULL, wipeLine(9000)];
  const { call, importBytes, fights } = await importLines(lines);
  await importBytes(`${lines.join('\n')}\n`, { keepRaw: true, again: true });
  expect((await call('combat_recording_list')).encounters).toMatchObject([{ hasRawLines: true }]);
  for (const encounterId of [undefined, fights[0].id]) {
    const { path } = await call('combat_recording_export', { encounterId, raw: true });
    expect(readFileSync(path, 'utf8')).toBe(`${lines.join('\n')}\n`);
  }
});
