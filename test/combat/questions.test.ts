import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { packetEvent } from '../../src/events/packet.js';
import { actorLine, BOSS, damageLine, TANK, victoryLine, zoneLine } from '../support/act-lines.js';
import { openRecorder } from '../support/harness.js';

const QUESTIONS = readFileSync('docs/fights.md', 'utf8')
  .split(/^\d+\. /m)
  .slice(1)
  .map((item) => [...item.matchAll(/`(\w+) (\{.*?\})`/g)].map(([, tool, args]) => [tool, JSON.parse(args)]));

const sum = (events) => events.reduce((total, { data }) => total + data.amount, 0);
const byName = (rows, name) => rows.find((row) => row.name === name);

async function answers(call, question) {
  const results = [];
  for (const [tool, args] of QUESTIONS[question - 1]) results.push(await call(tool, args));
  for (const result of results) expect(JSON.stringify(result).length).toBeLessThanOrEqual(16_000);
  return results;
}

it('has fifteen questions of at most three calls', () => {
  expect(QUESTIONS).toHaveLength(15);
  for (const calls of QUESTIONS) expect([1, 2, 3]).toContain(calls.length);
});

it('answers the questions about a raid with the calls that the manual gives', async () => {
  const { call, push } = await openRecorder();
  const night = [...simulateRaid({ startAt: Date.now() - 3_600_000, pulls: 2, pullMs: 360_000 })];
  await push(night);
  const pull = night.slice(night.findLastIndex(({ type }) => type === 'combat_start'));
  const of = (events, type, keys = {}) =>
    events.filter(
      (event) => event.type === type && Object.entries(keys).every(([key, value]) => event.data[key] === value),
    );
  const ask = (question) => answers(call, question);

  const [mine] = await ask(1);
  const lethal = of(pull, 'damage', { targetId: 'P1', hpAfter: 0 });
  expect(mine.deaths.map(({ killingBlow, overkill }) => [killingBlow.amount, overkill])).toEqual(
    lethal.map(({ data }) => [data.amount, data.overkill]),
  );
  expect(mine.deaths[0].recap.at(-1)).toMatchObject({ type: 'damage', hpAfter: 0 });

  const [overview, first] = await ask(2);
  expect(overview.deaths.map(({ id }) => id)).toEqual(of(pull, 'death').map(({ data }) => data.targetId));
  expect(first.deaths).toMatchObject([
    { id: overview.deaths[0].id, recap: expect.arrayContaining([expect.objectContaining({ type: 'heal' })]) },
  ]);

  const [juno, atQuake] = await ask(3);
  expect(juno.deaths[0].killingBlow).toMatchObject({
    victimStatuses: expect.any(Array),
    attackerStatuses: expect.arrayContaining(['Smoulder']),
  });
  expect(byName(atQuake.actors[0].statuses, 'Enfeeble')).toMatchObject({ sinceMs: 16_200, sourceName: 'Bram Holt' });

  const [{ encounters }] = await ask(4);
  expect(encounters.map(({ outcome }) => outcome)).toEqual(['wipe', 'wipe']);
  expect(encounters[0].bossHpPercent).toBeLessThan(encounters[1].bossHpPercent);

  const [merged, apart] = await ask(5);
  const [own, pets] = [sum(of(pull, 'damage', { sourceId: 'P3' })), sum(of(pull, 'damage', { ownerId: 'P3' }))];
  expect(byName(merged.rows, 'Tavi Reed').total).toBe(own + pets);
  expect(byName(byName(merged.rows, 'Tavi Reed').rows, 'Bite').total).toBe(pets);
  expect(byName(apart.rows, 'Tavi Reed')).toMatchObject({ total: own, rows: [{ name: 'Simulated Colossus' }] });

  const [avoidable, stacks] = await ask(6);
  expect(avoidable.total).toBe(sum(of(pull, 'damage', { actionName: 'Ember Pool' })));
  expect(stacks.rows).toHaveLength(of(pull, 'cast', { actionName: 'Quake' }).length);
  expect(stacks.rows[0].targetCount).toBe(8);

  const [gaps, cooldowns] = await ask(7);
  expect(gaps.rows).toMatchObject([{ total: of(pull, 'cast', { sourceId: 'P1' }).length, gapMs: { min: 2500 } }]);
  expect(byName(cooldowns.rows, 'Flourish').gapMs.min).toBe(15_000);

  const [uptime, buffed] = await ask(8);
  expect(byName(uptime.rows, 'Bulwark').uptimePercent).toBeCloseTo(33, -1);
  const hymned = of(pull, 'status_gain', { statusName: 'Battle Hymn' }).filter(
    ({ timestamp }) => timestamp < pull[0].timestamp + 30_000,
  );
  expect(buffed.rows.filter(({ total }) => total === 0)).toHaveLength(8 - hymned.length);

  const [healing] = await ask(9);
  expect(healing.overheal).toBe(of(pull, 'heal').reduce((total, { data }) => total + data.overheal, 0));

  const [state] = await ask(10);
  const lastHit = of(pull, 'damage', { targetId: 'B2' }).findLast(
    ({ timestamp }) => timestamp <= pull[0].timestamp + 192_000,
  );
  expect(state.actors[0]).toMatchObject({
    hp: lastHit.data.hpAfter,
    statuses: expect.arrayContaining([expect.objectContaining({ debuff: true })]),
  });

  const [dungeon, compared] = await ask(11);
  expect(byName(dungeon.rows, 'Oren Flint').total).toBe(sum(of(night, 'damage', { sourceId: 'P1' })));
  expect(compared.rows.map(({ id }) => id)).toEqual(encounters.map(({ id }) => id).reverse());

  const [raw] = await ask(12);
  expect(raw).toMatchObject({
    basis: expect.stringMatching(/Raw DPS, not FFLogs/),
    unattributed: 0,
    durationMs: encounters[0].durationMs,
  });

  const [abilities, { timeline }] = await ask(13);
  expect(byName(abilities.rows, 'Quake')).toMatchObject({
    id: '902',
    timesMs: expect.arrayContaining([17_000, 57_000]),
  });
  expect(timeline[0]).toMatchObject({ actionId: '902', elapsedMs: 14_000, totalCastTime: 3 });
});

it('gives a pull back as the lines of its log', async () => {
  const { call, importBytes } = await openRecorder();
  const lines = [
    zoneLine(0),
    actorLine(1, TANK),
    actorLine(2, BOSS),
    damageLine(90_000, TANK, BOSS, 5),
    victoryLine(95_000),
  ];
  await importBytes(`${lines.join('\n')}\n`, { keepRaw: true });
  const [{ eventCounts }, { path }] = await answers(call, 14);
  expect(eventCounts).toEqual({ actor: 2, cast: 1, combat_end: 1, damage: 1, map_change: 1 });
  expect(readFileSync(path, 'utf8')).toBe(`${lines.join('\n')}\n`);
});

it('finds what followed an action', async () => {
  const { call, push } = await openRecorder();
  const [takeCursor, [wait, waitArgs], countOpcodes] = QUESTIONS[14];
  await push([{ type: 'earlier' }]);
  const { lastId } = await call(...takeCursor);
  await push([packetEvent(Buffer.alloc(32), { opcode: 0x1a2 })]);
  expect(await call(wait, { ...waitArgs, afterId: lastId })).toMatchObject({ events: [{ type: 'packet' }] });
  expect(await call(...countOpcodes)).toMatchObject({ groups: [{ key: { opcode: 0x1a2 }, count: 1 }] });
});
