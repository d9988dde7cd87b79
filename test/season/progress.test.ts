import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { groupBy } from '../../src/common/collections.js';
import { logOf } from '../combat/act-night.js';
import { at, cast, death, end, hit, SCENE, start, T0 } from '../combat/split.js';
import * as act from '../support/act-lines.js';
import { eventually, openRecorder, scratchFolder } from '../support/harness.js';
import { bossPull, HOUR, recordSeason } from './support.js';

const countBy = (values, keyOf) =>
  Object.fromEntries([...groupBy(values, keyOf)].map(([key, own]) => [key, own.length]));
const figures = (rows, keyOf, figure) => Object.fromEntries(rows.map((row) => [keyOf(row), row[figure]]));
const isKill = ({ outcome }) => outcome === 'kill';
const nameOf = ({ name }) => name;

async function progressOf(events, args = {}) {
  const { push, call } = await openRecorder();
  await push([...SCENE, ...events]);
  return call('combat_progress', args);
}

it("answers a season's questions as the simulator knows them, each in one call under 8 KB", async () => {
  const live = await openRecorder();
  const truth = await recordSeason(live, { pullMs: 60_000 });
  const ask = async (tool, args) => {
    const result = await live.call(tool, args);
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThan(8000);
    expect(result.hasMore).toBe(false);
    return result;
  };

  const season = await ask('combat_progress');
  expect([truth.length, season.pulls, season.bosses.length]).toEqual([200, 200, 3]);
  for (const boss of season.bosses) {
    const pulls = truth.filter(({ name, difficulty }) => name === boss.name && difficulty === boss.difficulty);
    expect(boss).toMatchObject({ pulls: pulls.length, kills: pulls.filter(isKill).length });
    expect(boss.firstKill.pull).toBe(pulls.findIndex(isKill) + 1);
    expect(boss.nights).toMatchObject(
      [...groupBy(pulls, ({ night }) => night).values()].map((own) => ({
        pulls: own.length,
        kills: own.filter(isKill).length,
        bestHpPercent: Number(Math.min(...own.map(({ bossHpPercent }) => bossHpPercent)).toFixed(1)),
      })),
    );
  }

  const pulls = truth.filter(({ name }) => name === 'Molten Regent');
  const [regent] = (await ask('combat_progress', { name: 'regent' })).bosses;
  const { firstDeaths, wipePoints, wipesByBreaks } = regent;
  const trueFirst = pulls.flatMap(({ deaths }) => deaths.slice(0, 1));
  expect(figures(firstDeaths, ({ ability }) => ability, 'count')).toEqual(countBy(trueFirst, ({ ability }) => ability));
  for (const { ability, victims } of firstDeaths) {
    const killed = trueFirst.filter((first) => first.ability === ability);
    expect(figures(victims, nameOf, 'count')).toEqual(countBy(killed, nameOf));
  }
  const byAbility = await ask('combat_breakdown', { metric: 'deaths', by: 'ability', firstDeaths: 1, name: 'regent' });
  expect(figures(byAbility.rows, nameOf, 'total')).toEqual(countBy(trueFirst, ({ ability }) => ability));

  const wipes = pulls.filter((pull) => !isKill(pull));
  const placeOf = ({ breaks, casts }) => [breaks, casts.at(-1), casts.filter((name) => name === casts.at(-1)).length];
  expect(figures(wipePoints, ({ breaks, lastCast }) => [breaks, lastCast.name, lastCast.ordinal], 'wipes')).toEqual(
    countBy(wipes, (wipe) => String(placeOf(wipe))),
  );
  expect(figures(wipesByBreaks, ({ breaks }) => breaks, 'wipes')).toEqual(countBy(wipes, ({ breaks }) => breaks));

  const firstInWipes = (own) => own.filter((pull) => !isKill(pull)).flatMap(({ deaths }) => deaths.slice(0, 1));
  expect(regent.firstToDie).toEqual(countBy(firstInWipes(pulls), nameOf));
  expect(regent.nights.map(({ wipeCauses = {} }) => wipeCauses)).toEqual(
    [...groupBy(pulls, ({ night }) => night).values()].map((own) =>
      countBy(firstInWipes(own), ({ ability }) => ability),
    ),
  );
  for (const [outcome, last] of Object.entries({ kill: regent.lastKill, wipe: regent.lastWipe })) {
    const [newest] = (await live.call('combat_recording_list', { name: 'regent', outcome, count: 1 })).encounters;
    expect(last).toMatchObject({ encounterId: newest.id, pull: newest.pull });
  }

  for (const metric of ['interrupts', 'dispels']) {
    const { rows } = await ask('combat_breakdown', { metric, since: T0 });
    expect(figures(rows, nameOf, 'total')).toEqual(
      countBy(
        truth.flatMap((pull) => pull[metric]),
        String,
      ),
    );
  }

  const small = await live.call('combat_progress', { maxBytes: 3000 });
  expect(JSON.stringify(small).length).toBeLessThanOrEqual(3000);
  expect(small.bosses[0].wipePoints.length + small.bosses[0].wipePointsOmitted).toBe(wipePoints.length);
  const causesIn = ({ nights }) => nights.flatMap(({ wipeCauses = {} }) => Object.keys(wipeCauses)).length;
  const [, whole] = (await live.call('combat_progress', { maxBytes: 100_000 })).bosses;
  const [, cut] = (await live.call('combat_progress', { maxBytes: 6000 })).bosses;
  expect([causesIn(cut), cut.wipeCausesOmitted]).toEqual([0, causesIn(whole)]);
});

describe('a night', () => {
  it('runs past midnight, is dated by its start in local time, and ends after a long pause', async () => {
    vi.stubEnv('TZ', 'Asia/Dubai');
    onTestFinished(() => vi.unstubAllEnvs());
    const { bosses } = await progressOf([
      ...bossPull(0, 0, { name: 'Troll' }),
      ...[2, 3, 10].flatMap((hours) => bossPull(hours * HOUR, 50 - hours)),
    ]);
    expect(bosses[0].nights).toMatchObject([
      { date: '2026-03-01', pulls: 2, bestPull: 2, bestHpPercent: 47 },
      { date: '2026-03-02', pulls: 1, bestPull: 3, bestHpPercent: 40 },
    ]);
  });
});

describe('how far a pull got', () => {
  const bar = (seconds, source, name, more) => ({ ...cast(seconds, source, name, more), type: 'cast_start' });
  const targetable = (seconds, value) => at(seconds, 'targetable', { actorId: 'Ogre', targetable: value });
  const wipePointOf = async (events) => (await progressOf(events)).bosses[0].wipePoints[0];

  it("counts casts by the boss's namesakes at the same moment once, and nobody else's", async () => {
    const namesake = { sourceName: 'Ogre' };
    const casts = [bar(2, 'Ogre', 'Slam'), bar(2.1, 'Helper', 'Slam', namesake), bar(9, 'Helper', 'Slam', namesake)];
    const { lastCast } = await wipePointOf(bossPull(0, 50, {}, [...casts, bar(10, 'Bo', 'Fire')]));
    expect(lastCast).toEqual({ name: 'Slam', ordinal: 2 });
  });

  it('goes by instant casts, but not auto-attacks, for a boss with no cast bar', async () => {
    const { lastCast } = await wipePointOf(bossPull(0, 50, {}, [cast(2, 'Ogre', 'Slam'), cast(3, 'Ogre', 'Attack')]));
    expect(lastCast).toEqual({ name: 'Slam', ordinal: 1 });
  });

  it('leaves out what the boss does once everyone is dead', async () => {
    const pull = [start(0, 'encounter', { name: 'Ogre' }), hit(1, 'Ann', 'Ogre'), hit(1, 'Bo', 'Ogre')];
    const fought = [bar(2, 'Ogre', 'Slam'), targetable(3, false), targetable(6, true), death(7, 'Ann'), death(8, 'Bo')];
    const reset = [bar(9, 'Ogre', 'Gloat'), targetable(10, false), end(14, 'encounter', 'wipe'), at(60, 'note')];
    expect(await wipePointOf([...pull, ...fought, ...reset])).toMatchObject({ breaks: 1, lastCast: { name: 'Slam' } });
  });
});

it("joins FFXIV's bosses that follow each other in one pull, and keeps a zone's difficulties apart", async () => {
  const { TANK, BOSS, damageLine, deathLine, hpLine, wipeLine, zoneLine } = act;
  const heir = { id: '40000B02', name: 'Clockwork Heir', hp: 6_000_000 };
  const wound = (ms, boss, hp) => [damageLine(ms, TANK, boss, 1000), hpLine(ms + 100, boss, hp)];
  const { importBytes, call } = await openRecorder();
  await importBytes(
    logOf([
      zoneLine(0),
      ...[...wound(1000, BOSS, 100_000), wipeLine(9000)],
      ...[
        ...wound(100_000, BOSS, 1),
        deathLine(101_000, BOSS, TANK),
        ...wound(102_000, heir, 5_400_000),
        wipeLine(109_000),
      ],
      zoneLine(200_000, 0x401, 'The Brass Court (Savage)'),
      ...[...wound(201_000, BOSS, 4_000_000), wipeLine(209_000)],
    ]),
  );
  expect((await call('combat_progress')).bosses).toMatchObject([
    { name: BOSS.name, zone: 'The Brass Court (Savage)', pulls: 1 },
    { name: BOSS.name, zone: 'The Brass Court', pulls: 2, best: { pull: 2, boss: heir.name, bossHpPercent: 90 } },
  ]);
});

it('counts a pull that two sources recorded once, and not one that is still running', async () => {
  const { push, call } = await openRecorder();
  for (const source of ['one', 'other']) await push([...SCENE, ...bossPull(0, 50)], { source });
  await push(bossPull(100, 40).slice(0, 2), { source: 'one' });
  expect(await call('combat_progress')).toMatchObject({ otherFights: 1, bosses: [{ pulls: 1 }] });
  expect(await call('combat_progress', { name: 'Troll' })).toMatchObject({
    bosses: [],
    note: expect.stringMatching(/None matches.*"Ogre"/),
  });
});

describe("a pull's review", () => {
  it('is kept with its summary soon after it ends, unasked', async () => {
    const { push, recorder, reopen } = await openRecorder();
    const reviewIn = ({ forOwner }) => forOwner.encounters.list()[0].summary.review;
    await push([...SCENE, ...bossPull(0, 50)]);
    await eventually(() => expect(reviewIn(recorder)).toBeDefined());
    expect(reviewIn((await reopen()).recorder).firstDeath).toEqual({
      name: 'Ann',
      ability: 'Strike',
      elapsedMs: 19_000,
    });
  });

  it('forgets events that are deleted', async () => {
    const { push, call } = await openRecorder();
    await push([...SCENE, ...bossPull(0, 50)]);
    expect((await call('combat_progress')).bosses[0].firstDeaths).toHaveLength(1);
    await call('events_delete', { types: ['death'] });
    const { bosses, note } = await call('combat_progress');
    expect([bosses[0].firstDeaths, note]).toEqual([[], 'Pulls that lack their start or some events: 1.']);
  });
});

it('works on a fight that release 0.1.0 stored, and says what that lacks', async () => {
  const data = scratchFolder();
  copyFileSync(join(import.meta.dirname, '../stored-format/3/afterlog.db'), join(data, 'afterlog.db'));
  const { call } = await openRecorder({ retention: { encounters: { maxAgeDays: 1e6 } } }, data);
  expect((await call('combat_recording_list')).encounters).toMatchObject([{ pull: 1, storedBy: '0.1.0' }]);
  const { bosses, note } = await call('combat_progress');
  expect(bosses).toMatchObject([
    {
      name: 'Simulated Colossus',
      wipes: 1,
      firstDeaths: [{ ability: 'Cataclysm', victims: [{ name: 'Mira Thorn' }] }],
    },
  ]);
  expect(note).toMatch(/stored by Afterlog 0\.1\.0, which lack positions/);
});
