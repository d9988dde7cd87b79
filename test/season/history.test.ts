import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DAY_MS } from '../../src/common/limits.js';
import { logOf } from '../combat/act-night.js';
import { actor, at, death, end, hit, SCENE, start, summariesOf, T0 } from '../combat/split.js';
import * as act from '../support/act-lines.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder } from '../support/harness.js';
import { bossPull, trashPull } from './support.js';

const list = async ({ call }, args) => (await call('combat_recording_list', args)).encounters;
const namesIn = async (live, args) => (await list(live, args)).map(({ name }) => name);
const asFile = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

function useFakeDate() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
}

/** The last 26 hours pass one by one, because the store trusts a leap of the clock only after a day of running. */
async function runDays({ recorder }, days) {
  const hours = Math.round(days * 24);
  for (const step of [Math.max(0, hours - 26), ...new Array(Math.min(hours, 26)).fill(1)]) {
    vi.setSystemTime(Date.now() + (step * DAY_MS) / 24);
    await recorder.upkeep.settle();
  }
}

describe('trash', () => {
  const game = (name) => at(-60, 'map_change', { to: 7, name: 'Cave', game: name });
  const PARTY = [actor('Ann', 'player', { maxHp: 100 }), actor('Bo', 'player', { maxHp: 80 }), actor('Ogre', 'npc')];
  const fight = (seconds, maxHp, ...last) => [hit(0, 'Ann', 'Ogre', 1, { maxHp }), hit(seconds, 'Bo', 'Ogre'), ...last];
  const kill = (seconds, maxHp) => fight(seconds, maxHp, death(seconds, 'Ogre'));
  const wipe = fight(5, 200, death(6, 'Ann'), death(6, 'Bo'));
  const precut = (events) => [start(0, 'encounter', { encounterId: 'a'.repeat(32) }), ...events, end(99, 'encounter')];

  it.each([
    ['a marked pull, however short', 'wow', bossPull(0, 99), false],
    ['an arena', 'wow', [start(0, 'arena'), end(9, 'arena', 'kill')], false],
    ['a pull whose start was missed', 'wow', fight(5, 200, end(6, 'encounter', 'wipe')), false],
    ['a long fight with a large enemy that WoW did not mark', 'wow', kill(100, 90_000), true],
    ['a wipe that WoW did not mark', 'wow', wipe, true],
    ["a duty's victory", 'ffxiv', fight(5, 200, end(6, 'duty', 'kill')), false],
    ['a wipe of a party', 'ffxiv', wipe, false],
    ["a dungeon's boss", 'ffxiv', kill(90, 9000), false],
    ['a pull that the log cuts short', 'ffxiv', fight(5, 90_000), false],
    ['a long fight with small enemies', 'ffxiv', kill(110, 500), true],
    ['a large enemy that dies at once', 'ffxiv', kill(10, 9000), true],
    ['a small enemy that DalamudMCP marked', 'ffxiv', precut(kill(90, 500)), true],
    ['a long fight with no HP shown', 'other', kill(100), false],
    ['a short fight with no HP shown', 'other', kill(10), true],
  ])('%s in %s', (_, name, events, trash) => {
    expect(summariesOf([game(name), ...PARTY, ...events])).toMatchObject([{ trash }]);
  });

  it('is told from boss pulls in what release 0.1.0 stored, which also gains its difficulty', async () => {
    const first = await openRecorder();
    const { TANK, BOSS, actorLine, damageLine, deathLine, victoryLine, zoneLine } = act;
    const slay = (ms, enemy) => [
      actorLine(ms, enemy),
      damageLine(ms, TANK, enemy, 10),
      deathLine(ms + 900, enemy, TANK),
    ];
    const rat = { id: '40000B09', name: 'Brass Rat', hp: 900 };
    await first.importBytes(
      logOf([zoneLine(0), actorLine(0, TANK), ...slay(1000, rat), ...slay(60_000, BOSS), victoryLine(61_000)]),
    );
    await first.push([...SCENE, ...bossPull(0, 50, { difficulty: 15 })]);
    await first.recorder.close();
    const db = new Database(join(first.data, 'afterlog.db'));
    db.exec("UPDATE archives SET summary = json_remove(summary, '$.trash', '$.difficulty', '$.review')");
    db.close();
    const fights = await list(await first.reopen());
    expect(fights.map(({ name, trash, difficulty, storedBy }) => [name, trash, difficulty, storedBy])).toEqual([
      ['Ogre', undefined, 15, '0.1.0'],
      [BOSS.name, undefined, undefined, '0.1.0'],
      [rat.name, true, undefined, '0.1.0'],
    ]);
  });
});

describe('retention', () => {
  async function withBothKinds(encounters) {
    useFakeDate();
    const live = await openRecorder({ retention: { encounters } });
    await live.push([...SCENE, ...bossPull(0, 50), ...trashPull(100)]);
    return live;
  }

  it('keeps trash for a week and boss pulls for a year', async () => {
    const live = await withBothKinds();
    for (const [days, names] of [
      [6.9, ['Rat', 'Ogre']],
      [0.2, ['Ogre']],
      [357, ['Ogre']],
      [1, []],
    ]) {
      await runDays(live, days);
      expect(await namesIn(live)).toEqual(names);
    }
  });

  it.each([
    [{ maxAgeDays: 2 }, 2.1, []],
    [{ maxAgeDays: 30 }, 9, ['Rat', 'Ogre']],
    [{ maxAgeDays: 30, trashMaxAgeDays: 1 }, 1.1, ['Ogre']],
  ])('with %j has after %d days %j', async (limits, days, names) => {
    const live = await withBothKinds(limits);
    await runDays(live, days);
    expect(await namesIn(live)).toEqual(names);
  });

  it('evicts trash before older boss pulls, and then the oldest of those', async () => {
    const live = await openRecorder({ retention: { encounters: { maxCount: 2 } } });
    await live.push([...SCENE, ...bossPull(0, 90), ...trashPull(100), ...bossPull(200, 80), ...trashPull(300)]);
    await live.recorder.upkeep.settle();
    expect(await list(live)).toMatchObject([{ bossHpPercent: 80 }, { bossHpPercent: 90 }]);
    await live.push(bossPull(400, 70));
    await live.recorder.upkeep.settle();
    expect(await list(live)).toMatchObject([{ bossHpPercent: 70 }, { bossHpPercent: 80 }]);
  });

  it('is reported by the import that causes it', async () => {
    const { importBytes } = await openRecorder({ retention: { encounters: { maxCount: 2 } } });
    const file = (name, ...fights) => importBytes(asFile([...fights.flat()]), { name });
    const first = await file('first', SCENE, bossPull(0, 90), trashPull(100));
    expect([first.evictedFights, first.notes]).toEqual([undefined, []]);
    expect(
      await file('second', SCENE.toReversed(), bossPull(200, 80), trashPull(300), bossPull(400, 70)),
    ).toMatchObject({
      evictedFights: 3,
      notes: [expect.stringMatching(/encounters.maxCount, 3 fights were evicted.*trash: 2, boss pulls and matches: 1/)],
    });
  });

  it('fails an import whose own boss pulls do not fit', async () => {
    const { importBytes } = await openRecorder({ retention: { encounters: { maxCount: 2 } } });
    await expect(importBytes(asFile([...SCENE, ...[0, 100, 200].flatMap((at) => bossPull(at, 50))]))).rejects.toThrow(
      /does not fit within retention.encounters.maxCount.*1 fight was evicted/,
    );
  });
});

describe('a list', () => {
  async function withNight() {
    const live = await openRecorder();
    const heroic = { difficulty: 15 };
    await live.push([
      ...SCENE,
      ...[bossPull(0, 60), trashPull(100), bossPull(200, 0), bossPull(300, 20, heroic), bossPull(400, 90)].flat(),
    ]);
    return live;
  }
  const outline = async (live, args) =>
    (await list(live, args)).map(({ pull, bossHpPercent }) => [pull, bossHpPercent]);

  it('numbers pulls by boss and difficulty, whatever the filter', async () => {
    const live = await withNight();
    expect((await list(live)).map(({ pull, trash }) => pull ?? trash)).toEqual([3, 1, 2, true, 1]);
    expect(await outline(live, { since: T0 + 350_000 })).toEqual([[3, 90]]);
  });

  it('leaves out trash, and sorts', async () => {
    const live = await withNight();
    const hpBy = async (sort) => (await outline(live, { includeTrash: false, sort })).map(([, hp]) => hp);
    expect([await hpBy('oldest'), await hpBy('best')]).toEqual([
      [60, 0, 20, 90],
      [0, 20, 60, 90],
    ]);
    for (const sort of ['best', 'longest']) expect((await namesIn(live, { sort })).at(-1)).toBe('Rat');
    expect((await live.call('combat_progress', { includeTrash: true, name: 'Rat' })).bosses).toMatchObject([
      { kills: 1 },
    ]);
    await live.recorder.close();
    const { stdout } = await runInProcess(['fights', '--data', live.data, '--no-trash', '--sort', 'best']);
    expect(stdout).toMatch(/Pull.*\n\w{8} +\S+ \S+ +2 +0:20 +kill.*4 of 4 fights/s);
  });

  it('takes today for the last local midnight, as every tool does', async () => {
    vi.stubEnv('TZ', 'Asia/Dubai');
    onTestFinished(() => vi.unstubAllEnvs());
    useFakeDate();
    vi.setSystemTime(T0 + 3 * 3_600_000);
    const live = await openRecorder();
    await live.push([...SCENE, ...bossPull(3500, 60), ...bossPull(3700, 50)]);
    expect(await outline(live, { since: 'today' })).toEqual([[2, 50]]);
    expect((await live.call('query_events', { since: ' Today', types: ['death'] })).count).toBe(1);
  });
});
