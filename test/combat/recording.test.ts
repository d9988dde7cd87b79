import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { Random } from '../../src/combat/simulator/random.js';
import * as act from '../support/act-lines.js';
import { spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { fightsAndTotals, logOf, NIGHT, SETTING } from './act-night.js';
import { at, death, end, hit, SCENE, start, T0 } from './split.js';

const { BOSS, HEALER, TANK } = act;
const list = async (call, filter) => (await call('combat_recording_list', filter)).encounters;

async function imported(lines) {
  const opened = await openRecorder();
  await opened.importBytes(logOf(lines));
  return opened;
}

describe('a night in an ACT log', () => {
  it('keeps a long transition in one pull, parts a quick retry, and is not stretched by a preamble or by heals', async () => {
    expect((await list((await imported(NIGHT)).call)).reverse()).toMatchObject([
      {
        startedAt: act.START + 3_000_000,
        durationMs: 125_000,
        outcome: 'wipe',
        deaths: 2,
        partialStart: false,
        zone: 'The Brass Court',
      },
      { durationMs: 30_000, outcome: 'kill', deaths: 0, bossHpPercent: 0, name: BOSS.name },
    ]);
  });

  it('is marked partial without its zone line', async () => {
    expect(await list((await imported(NIGHT.slice(1))).call)).toMatchObject([
      { partialStart: true },
      { partialStart: true },
    ]);
  });

  it("gives same-named pets to their owners, keeps a Trust member's row, and counts no turret's death", async () => {
    const turret = (id, owner) => ({ id, name: 'Turret', hp: 10, ownerId: owner.id });
    const allies = [
      turret('40000C01', TANK),
      turret('40000C02', HEALER),
      { id: '40000D01', name: 'Squire', job: 19, hp: 10, ownerId: TANK.id },
    ];
    const { call } = await imported([
      ...SETTING,
      ...allies.map((ally) => act.actorLine(10, ally)),
      ...allies.map((ally, index) => act.damageLine(1000 + index, ally, BOSS, 10 ** index)),
      act.deathLine(2000, allies[0], BOSS),
    ]);
    const { rows } = await call('combat_breakdown');
    expect(rows.map(({ name, total }) => [name, total])).toEqual([
      ['Squire', 100],
      [HEALER.name, 10],
      [TANK.name, 1],
    ]);
    expect(await call('combat_deaths')).toMatchObject({ deaths: [] });
  });

  it('gives the same fights and totals when followed in random pieces', async () => {
    const expected = await fightsAndTotals((await imported(NIGHT)).call);
    const path = join(scratchFolder(), 'Network.log');
    const { call } = await startServer({ connectors: [{ type: 'file', path, pollMs: 10 }] });
    const [bytes, random] = [Buffer.from(logOf(NIGHT)), new Random(5)];
    for (let offset = 0; offset < bytes.length; await new Promise((resolve) => setTimeout(resolve, 2))) {
      const length = Math.ceil(random.next() * 900);
      appendFileSync(path, bytes.subarray(offset, offset + length));
      offset += length;
    }
    await eventually(async () => expect(await fightsAndTotals(call)).toEqual(expected));
  });

  it('gives them again after a kill -9 in mid-fight', async () => {
    const expected = await fightsAndTotals((await imported(NIGHT)).call);
    const [data, path] = [scratchFolder(), join(scratchFolder(), 'Network.log')];
    writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ connectors: [{ type: 'file', path, pollMs: 10 }] }));
    const first = await spawnRecorder(data);
    const text = logOf(NIGHT);
    const cut = Math.floor(text.length / 3);
    writeFileSync(path, text.slice(0, cut));
    await eventually(async () => expect(await first.call('combat_breakdown')).toMatchObject({ running: true }));
    const [{ id }] = await list(first.call);
    await first.stop('SIGKILL');
    appendFileSync(path, text.slice(cut));
    const second = await startServer({}, data);
    await eventually(async () => expect(await fightsAndTotals(second.call)).toEqual(expected));
    expect((await list(second.call))[1].id).toBe(id);
  });

  it('is listed once, and never summed, when two sources recorded it', async () => {
    const { call, importBytes } = await imported(NIGHT);
    const { total } = await call('combat_breakdown', { zone: 'brass' });
    await importBytes(logOf(NIGHT.slice(1)), { name: 'friend.log' });
    const fights = await list(call);
    expect(fights).toMatchObject(Array(2).fill({ source: 'test.log', alsoRecordedBy: [{ source: 'friend.log' }] }));
    const encounterIds = fights.flatMap(({ id, alsoRecordedBy }) => [id, alsoRecordedBy[0].id]);
    expect(await call('combat_breakdown', { encounterIds })).toMatchObject({ total, encounterCount: 2 });
  });

  it.each([
    [{ outcome: 'kill' }, 1],
    [{ actor: 'dawnsong' }, 2],
    [{ actor: Number.parseInt(TANK.id, 16) }, 2],
    [{ actor: 'nobody' }, 0],
    [{ name: 'regent', before: act.START + 3_001_000 }, 1],
    [{ zone: 'elsewhere' }, 0],
  ])('is found by %j', async (filter, count) =>
    expect(await list((await imported(NIGHT)).call, filter)).toHaveLength(count),
  );

  it('is printed for a person', async () => {
    const { recorder, data } = await imported(NIGHT);
    await recorder.close();
    const { stdout } = await runInProcess(['fights', '--data', data, '--outcome', 'wipe']);
    const [, id] = /^(\w{8}) .* 2:05 +wipe .* 2 +Clockwork Regent +The Brass Court$/m.exec(stdout);
    const tables = (await runInProcess(['fights', id, '--data', data])).stdout;
    expect(tables).toMatch(/^Tarn Oakheart +PLD +30,000 +240 /m);
    expect(tables).toMatch(/^2:03 +Mira Dawnsong +250,000 +Strike +Clockwork Regent$/m);
  });
});

describe('a live fight', () => {
  it('can be tailed while it runs, and ends by itself when its source falls silent after the kill', async () => {
    const { call, push } = await openRecorder();
    const next = call('combat_recording_wait', { timeoutMs: 30_000 });
    const announced = call('events_wait', { types: ['encounter_end'], timeoutMs: 30_000 });
    await push([...SCENE, start(0), hit(1, 'Ann', 'Ogre')]);
    const { lastId, encounter } = await call('combat_recording_read');
    expect(await call('combat_recording_status')).toMatchObject({ activeEncounterId: encounter.id });
    expect(await call('combat_recording_wait', { encounterId: encounter.id, timeoutMs: 0 })).toMatchObject({
      state: 'active',
      timedOut: true,
    });

    await push([end(9, undefined, 'kill'), death(11.5, 'Ogre')]);
    const { events } = await call('combat_recording_read', { afterId: lastId });
    expect(events).toMatchObject([
      { type: 'combat_end', elapsedMs: 9000 },
      { type: 'death', targetId: 'Ogre' },
    ]);
    expect(await next).toMatchObject({
      matched: true,
      state: 'archived',
      encounter: { id: encounter.id, outcome: 'kill' },
    });
    expect((await announced).events).toMatchObject([
      { subject: encounter.id, data: { outcome: 'kill', durationMs: 9000 } },
    ]);
    expect(await call('combat_recording_wait', { encounterId: 'f'.repeat(32) })).toMatchObject({
      state: 'not_retained',
      timedOut: false,
    });
  });

  it('is closed by the configured silence, unless it is a tracker', async () => {
    const { call, push } = await openRecorder({ combat: { idleSeconds: 1, silenceSeconds: 1 } });
    await push([start(0, 'tracker')], { source: 'table' });
    await push([hit(500, 'Ann', 'Ogre')]);
    await eventually(async () =>
      expect((await list(call)).map(({ endReason }) => endReason)).toEqual(['timeout', undefined]),
    );
  });

  it('is not archived while recording is off, though imports are, and a timed run switches itself off', async () => {
    const { call, push, importBytes } = await openRecorder();
    await push([start(0)]);
    expect(await call('combat_recording_configure', { enabled: true, durationSeconds: 1 })).toMatchObject({
      continuous: false,
    });
    await eventually(async () =>
      expect(await call('combat_recording_status')).toMatchObject({ enabled: false, continuous: true }),
    );
    await push([start(10), end(20)]);
    expect(await list(call)).toMatchObject([{ endReason: 'disabled' }]);
    expect((await importBytes(logOf(NIGHT))).encounters).toHaveLength(2);
    await expect(call('combat_recording_configure', { enabled: true, scope: 'local' })).rejects.toThrow(/DalamudMCP/);
  });

  it('keeps the deaths of a forty-player wipe within one page', async () => {
    const { call, push } = await openRecorder();
    await push([...simulateRaid({ startAt: T0, pulls: 1, raiderCount: 40 })]);
    const { hasMore, deaths, deathCount } = await call('combat_deaths');
    expect([hasMore, deaths.length]).toEqual([false, deathCount]);
    expect(deathCount).toBeGreaterThanOrEqual(40);
  });
});

describe('archives', () => {
  const pulls = (from, count) =>
    Array.from({ length: count }, (_, n) => [
      start(60 * (from + n), 'tracker'),
      hit(60 * (from + n), 'Ann', 'Ogre'),
      end(60 * (from + n) + 9),
    ]).flat();

  it('outlive their events, and past their own limit only if pinned', async () => {
    const { call, push, recorder, all } = await openRecorder({
      retention: { maxCount: 10, encounters: { maxCount: 3 } },
    });
    await push(pulls(0, 1));
    const [{ id }] = await list(call);
    await call('combat_recording_configure', { pin: id });
    for (let round = 0; round < 3; round++) {
      await push(pulls(1 + 5 * round, 5));
      await recorder.upkeep.settle();
    }
    expect(await all({ before: T0 + 60_000 })).toEqual([]);
    expect((await list(call)).map(({ pinned }) => pinned)).toEqual([undefined, undefined, true]);
    expect(await call('combat_breakdown', { encounterIds: [id] })).toMatchObject({ total: 100 });
  });

  it('page without skipping, whatever cuts the page', async () => {
    const { call, push } = await openRecorder();
    await push([
      start(0),
      ...Array.from({ length: 300 }, (_, n) => hit(1, 'Ann', 'Ogre', n)),
      at(2, 'note', { text: 'x'.repeat(9000) }),
    ]);
    const rows = [];
    for (let page = { lastId: 0, hasMore: true }; page.hasMore; rows.push(...page.events)) {
      page = await call('combat_recording_read', { afterId: page.lastId, maxBytes: 4000 });
    }
    expect(rows.slice(1, -1).map(({ amount }) => amount)).toEqual([...Array(300).keys()]);
    expect(rows.at(-1).shortened).toMatch(/maxBytes/);
  });

  it('export to files of which only the newest ten are kept', async () => {
    const { call, push } = await openRecorder();
    await push(pulls(0, 12));
    const paths = [];
    for (const { id } of await list(call))
      paths.push((await call('combat_recording_export', { encounterId: id })).path);
    expect(readdirSync(dirname(paths[0]))).toHaveLength(10);
    expect(readFileSync(paths.at(-1), 'utf8')).toMatch(/^\{"afterlogFight":1/);
  });

  it('leave little saved state behind, however many files were imported', async () => {
    const { importBytes, recorder, data } = await openRecorder();
    for (let file = 0; file < 8; file++) await importBytes(logOf([act.zoneLine(file), ...NIGHT]));
    await recorder.close();
    const { default: Database } = await import('better-sqlite3');
    const database = new Database(join(data, 'afterlog.db'), { readonly: true });
    const lanes = database
      .prepare("SELECT count(DISTINCT substr(key, 1, instr(key, ']'))) FROM state WHERE space LIKE 'encounter-%'")
      .pluck()
      .get();
    database.close();
    expect(lanes).toBe(4);
  });
});

describe('serve --demo', () => {
  it('plays a simulated raid into a scratch directory, and removes it', async () => {
    const data = scratchFolder();
    const { call, output, stop } = await spawnRecorder(data, ['--demo']);
    expect((await list(call, { outcome: 'kill' }))[0]).toMatchObject({ game: 'simulated', source: 'simulated-raid' });
    expect((await call('events_wait', { types: ['damage'], timeoutMs: 30_000 })).count).toBeGreaterThan(0);
    const { sessionId } = (await call('network_capture_status')).capture;
    const found = await call('network_capture_discover', { sessionId, types: ['collision'], field: 'hull' });
    expect(found).toMatchObject({ framings: [{ messages: 240 }], fields: [{ opcode: 9, offset: 8 }] });
    expect((await stop()).code).toBe(0);
    expect(output.stdout).toMatch(/simulated/);
    expect([readdirSync(data), existsSync(/Data +(.+)/.exec(output.stdout)[1])]).toEqual([[], false]);
  });
});
