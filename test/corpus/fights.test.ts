import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Random } from '../../src/combat/simulator/random.js';
import { fightsAndTotals } from '../combat/act-night.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';

const logsOf = (game) =>
  readdirSync(corpusPath(game))
    .filter((name) => !name.endsWith('.json'))
    .map((name) => ({
      name,
      bytes: readFileSync(corpusPath(game, name)),
      expected: corpusJson(game, name.replace(/\.\w+$/, '.expected.json')),
    }));

async function imported(bytes) {
  const { call, importBytes } = await openRecorder();
  await importBytes(bytes, { year: 2024 });
  const sum = async (type, where) =>
    (await call('events_stats', { types: [type], field: 'amount', where })).groups[0]?.sum ?? 0;
  return { call, sum, fights: (await call('combat_recording_list')).encounters };
}

describe.each(logsOf('act'))('$name', ({ bytes, expected }) => {
  it('holds the expected fight, totals and deaths', async () => {
    const { call, sum, fights } = await imported(bytes);
    const [{ zone, start, end, end_reason: reason }] = expected.encounters;
    expect(fights).toMatchObject([
      { zone, startedAt: start.ms, endedAt: end.ms, outcome: { victory: 'kill', wipe: 'wipe' }[reason] ?? 'unknown' },
    ]);
    expect(await sum('damage', ['periodic = false'])).toBe(expected.total_damage);
    expect(await sum('heal', ['periodic = false'])).toBe(expected.total_healing);
    expect((await call('combat_breakdown', { side: 'all' })).total).toBe(await sum('damage'));
    const { deaths, hasMore } = await call('combat_deaths', { includeNpcs: true });
    expect([hasMore, deaths.map(({ id }) => id)]).toEqual([false, expected.deaths.map(({ id }) => id)]);
  });
});

it('blames the first death of the real wipe on the hit for 999,999', async () => {
  const { call } = await imported(logsOf('act').find(({ name }) => name.includes('wipe')).bytes);
  const { deaths } = await call('combat_deaths');
  expect(deaths).toHaveLength(10);
  expect(deaths[0].killingBlow.amount).toBe(999_999);
});

const importedLog = (game, part) => imported(logsOf(game).find(({ name }) => name.includes(part)).bytes);

it("shows the boss's statuses on a hit from its invisible stand-in, and where everyone died", async () => {
  const { call, fights } = await importedLog('act', 'wipe');
  const { deaths } = await call('combat_deaths', { windowMs: 1, maxBytes: 40_000 });
  const { killingBlow } = deaths.find((death) => death.killingBlow?.actionName === 'Judgment Volts');
  expect(killingBlow.standsInFor).toBe(fights[0].bossId);
  expect(killingBlow.attackerStatuses).toHaveLength(9);
  expect(deaths.filter((death) => death.position)).toHaveLength(10);
  const { actors } = await call('combat_state', { atMs: 60_000, maxBytes: 40_000 });
  // The arena is a platform about 40 across, centred on 100, 100.
  for (const { position } of actors.slice(0, 9))
    expect(Math.hypot(position.x - 100, position.y - 100)).toBeLessThan(29);
});

it('gives the Classic arena its teams and its result, and no boss', async () => {
  const [fight] = (await importedLog('wow', 'wrath')).fights;
  expect(fight).toMatchObject({ name: 'Nagrand Arena', mark: 'arena', outcome: 'kill' });
  expect(fight.bossId).toBeUndefined();
  expect([fight.teams.ours.sort(), fight.teams.theirs.sort()]).toEqual([
    ['Hero1-Firemaw', 'Hero2-Firemaw'],
    ['Hero3-Venoxis', 'Hero4-Venoxis'],
  ]);
});

describe.each(logsOf('wow'))('$name', ({ bytes, expected }) => {
  it('holds one fight with the expected totals and deaths', async () => {
    const { call, sum, fights } = await imported(bytes);
    const success = expected.marks.find((mark) => mark[1] === 'ENCOUNTER_END')?.[6];
    expect(fights).toMatchObject([
      { deaths: expected.player_deaths, ...(success && { outcome: success === '1' ? 'kill' : 'wipe' }) },
    ]);
    expect([await sum('damage'), await sum('heal')]).toEqual([expected.total_damage, expected.total_healing]);
    const { rows } = await call('combat_breakdown', { mergePets: false });
    const dealt = rows.map(({ id, total, friendlyFire = 0 }) => [id, total + friendlyFire]);
    expect(Object.fromEntries(dealt)).toMatchObject(expected.damage_by_player);
  });
});

// A log that stops in mid-fight is still running for a follower, so only those whose fight ends are compared.
describe.each(
  [...logsOf('act'), ...logsOf('wow')].filter(({ expected }) => expected.encounters?.[0].end_reason !== 'end_of_file'),
)('$name', ({ bytes }) => {
  it('gives the same fight when followed in random pieces', async () => {
    const expected = await fightsAndTotals((await imported(bytes)).call);
    const path = join(scratchFolder(), 'game.log');
    const { call } = await startServer({ connectors: [{ type: 'file', path, pollMs: 10, year: 2024 }] });
    const [whole, random] = [Buffer.concat([bytes, Buffer.from('\n')]), new Random(9)];
    for (let offset = 0; offset < whole.length; await new Promise((resolve) => setTimeout(resolve, 5))) {
      const length = Math.ceil((random.next() * whole.length) / 30);
      appendFileSync(path, whole.subarray(offset, offset + length));
      offset += length;
    }
    await eventually(async () => expect(await fightsAndTotals(call)).toEqual(expected));
  });
});
