import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { connectMcp, openRecorder, scratchFolder, startServer } from '../support/harness.js';

const T0 = Date.UTC(2026, 0, 1);
const loot = (data, more) => ({ type: 'loot', timestamp: T0, data, ...more });

async function holding(events, settings) {
  const opened = await openRecorder(settings);
  await opened.push(events);
  const sql = (sql, args) => opened.call('query_sql', { sql, ...args });
  return { ...opened, sql, rows: async (...args) => (await sql(...args)).rows };
}

it('answers through MCP with rows as lists', async () => {
  const server = await startServer();
  await server.push(
    [5, 7, 30].map((amount, n) => ({ type: 'heal', data: { sourceName: n < 2 ? 'Ash' : 'Birch', amount } })),
  );
  const { call } = await connectMcp(server.url);
  expect(
    await call('query_sql', { sql: 'select sourceName, sum(amount) as total from heal group by 1 order by 1;' }),
  ).toEqual({
    columns: ['sourceName', 'total'],
    rows: [
      ['Ash', 12],
      ['Birch', 30],
    ],
    rowCount: 2,
    hasMore: false,
    historyLost: false,
  });
});

it('agrees with events_stats and the events themselves, sealed or not', async () => {
  const value = fc.oneof(
    fc.integer(),
    fc.double({ noNaN: true, min: -1e6, max: 1e6 }).map((n) => n + 0),
    fc.constant(null),
  );
  const anEvent = fc.record({
    type: fc.constantFrom('hit', 'hit', 'hit', 'cast', 'rare'),
    data: fc.record(
      { who: fc.constantFrom('a', 'é', 'a name longer than twelve bytes', ''), amount: value, ok: fc.boolean() },
      { requiredKeys: [], noNullPrototype: true },
    ),
  });
  const { push, call, rows, recorder, all } = await holding([]);
  for (const events of fc.sample(fc.array(anEvent, { minLength: 1, maxLength: 900, size: 'max' }), {
    seed: 19,
    numRuns: 8,
  })) {
    await push(events);
    for (const type of ['hit', 'cast']) {
      const { groups } = await call('events_stats', { types: [type], field: 'amount', groupBy: ['who'] });
      const expected = groups.map(({ key, count, min = null, max = null, sum }) => [
        key.who,
        count,
        min,
        max,
        sum === undefined ? null : expect.closeTo(sum, 2),
      ]);
      const found = await rows(`select who, count(*), min(amount), max(amount), sum(amount) from ${type} group by 1`);
      expect(found).toHaveLength(expected.length);
      expect(found).toEqual(expect.arrayContaining(expected));
    }
    if (events.length % 2) await recorder.upkeep.settle();
  }
  const stored = (await all()).map(({ id, type, data }) => [id, type, data]);
  expect(await rows('select id, type, data from events order by id', { maxBytes: 1 << 20 })).toEqual(stored);
});

describe('a field', () => {
  it('keeps its type', async () => {
    const data = {
      n: -(2 ** 40),
      x: 0.1,
      ok: true,
      text: 'a\0é😀',
      list: [1],
      pos: { x: 2 },
      'a.b': 1,
      steam: '76561198000000001',
    };
    const { rows } = await holding([loot(data), loot({})]);
    const names = Object.keys(data).map((name) => `"${name}"`);
    expect(await rows(`select ${names} from loot`)).toEqual([Object.values(data), names.map(() => null)]);
    expect(
      await rows('select time, typeof(n), pos.x, 2 ** 53, 9007199254740993, 1.5, [1::bigint] from loot limit 1'),
    ).toEqual([['2026-01-01T00:00:00.000Z', 'BIGINT', 2, 2 ** 53, '9007199254740993', 1.5, [1]]]);
  });

  it('of mixed types is JSON, and says so', async () => {
    const { sql } = await holding([1, '1', true].map((value) => loot({ value })));
    expect(await sql('select value from loot')).toMatchObject({
      rows: [[1], ['1'], [true]],
      note: expect.stringContaining('mixed'),
    });
  });

  it('with small and very large whole numbers is summed exactly', async () => {
    const { rows } = await holding([loot({ gold: 2 }), loot({ gold: 9007199254740993n })]);
    expect(await rows('select sum(gold) from loot')).toEqual([['9007199254740995']]);
    const ids = await holding([9007199254740993n, 76561198000000001n].map((steam) => loot({ steam })));
    expect(await ids.rows('select max(steam) from loot')).toEqual([['76561198000000001']]);
  });

  it("that has another's name but for case, or an envelope key's, gets a name of its own", async () => {
    const { sql, rows } = await holding([loot({ hp: 1, HP: 2, type: 'sword', '': 3 })]);
    expect(await rows('select HP_1, hp_2, data_type, data_ from loot')).toEqual([[2, 1, 'sword', 3]]);
    expect([await rows('select hp from loot'), await rows('select HP from loot')]).toEqual([[[1]], [[2]]]);
    for (const columns of ['Hp', 'hp, HP'])
      await expect(sql(`select ${columns} from loot`)).rejects.toThrow('loot has "hp_2", "HP_1"');
    expect(await sql('select type from loot')).toMatchObject({
      rows: [['loot']],
      note: expect.stringContaining('data_type'),
    });
  });

  it('is a column even where the filter leaves no row with it', async () => {
    const { sql } = await holding([loot({ gold: 2 })]);
    expect(await sql('select sum(gold) from loot', { sources: ['nobody'] })).toMatchObject({
      rows: [[null]],
      note: expect.stringContaining('nobody'),
    });
    expect((await sql('from loot', { since: '5m' })).note).toContain('leaves no rows of "loot"');
  });
});

it('reads the type that is spelt, of two that differ by case', async () => {
  const { rows, sql } = await holding([loot({ n: 1 }), loot({ n: 2 }, { type: 'Loot' })]);
  expect([await rows('select n from loot'), await rows('select n from Loot')]).toEqual([[[1]], [[2]]]);
  await expect(sql('from LOOT')).rejects.toThrow(/Loot_1/);
});

it('reads a JSON path as one value, whatever is around it', async () => {
  const { rows } = await holding([loot({ a: 1, b: { c: ['x'] } }), { type: 'note', data: { a: 1 } }]);
  for (const test of [
    "data->>'a' = '1'",
    "not e.data -> 'a' = '2'",
    `"data"->'b'->'c'->>0 = 'x'`,
    "data->>'a'::int > 0",
  ])
    expect(await rows(`select count(*) from events e where type = 'loot' and ${test}`), test).toEqual([[1]]);
  expect(await rows(`select 'data->>''a''', list_transform([1], x -> 1 + x), '[7]'::json->>0 -- it's`)).toEqual([
    ["data->>'a'", [2], '7'],
  ]);
});

it('gives the same columns whatever the limit', async () => {
  const many = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`k${n}`, n]));
  const { sql } = await holding([loot({ a: 1 }), loot({ b: 2, a: 1 }), { type: 'wide' }, { type: 'wide', data: many }]);
  for (const table of ['loot', 'wide']) {
    const { columns } = await sql(`from ${table}`);
    for (const page of ['limit 1', 'order by id desc limit 1'])
      expect((await sql(`from ${table} ${page}`)).columns).toEqual(columns);
  }
});

it('loads what a statement reads without naming it', async () => {
  const { rows } = await holding([loot({ k: 1, gold: 5 }), { type: 'events', data: { k: 1, n: 7 } }]);
  expect(await rows('select count(*) from loot')).toEqual([[1]]);
  expect(await rows("select columns('gol.*') from loot")).toEqual([[5]]);
  expect(await rows('select gold, n from loot join type_events using (k)')).toEqual([[5, 7]]);
  expect(await rows('with x as (from LOOT) select (l).gold from x l')).toEqual([[5]]);
  expect((await rows('select l from loot l'))[0][0]).toMatchObject({ gold: 5 });
});

it('shows the first and last rows of a table, and counts those that do not fit', async () => {
  const { sql, rows } = await holding(
    Array.from({ length: 5000 }, (_, n) => loot({ n, text: 'x'.repeat(n ? 1 : 5000) })),
  );
  expect(await rows('select n from loot order by id desc limit 2 offset 1')).toEqual([[4998], [4997]]);
  expect(await rows('select n from loot order by n desc limit 1')).toEqual([[4999]]);
  expect(await rows('select -n as id from loot order by id limit 1')).toEqual([[-4999]]);
  expect(await rows('select max(n) from loot limit 1')).toEqual([[4999]]);
  for (const columns of ['n', 'text']) {
    const page = await sql(`select ${columns} from loot`, { maxBytes: 1024 });
    expect(page).toMatchObject({ rowCount: 5000, hasMore: true });
    expect(JSON.stringify(page).length).toBeLessThanOrEqual(1024);
    expect(page.rows[0]).toHaveLength(1);
  }
});

it('reads fights that have outlived the log, as the combat tools do', async () => {
  const { call, sql, rows, recorder } = await holding([...simulateRaid({ startAt: T0, pulls: 2, pullMs: 30_000 })], {
    retention: { maxCount: 8 },
  });
  await recorder.upkeep.settle();
  const { encounters } = await call('combat_recording_list');
  const { id, outcome, deaths: count } = encounters.find(({ deaths }) => deaths > 0);
  const { deaths } = await call('combat_deaths', { encounterId: id, maxBytes: 1 << 20 });
  expect((await sql('select count(*) from damage')).historyLost).toBe(true);
  expect(await rows(`select outcome, deaths from fights where encounterId = '${id}'`)).toEqual([[outcome, count]]);
  expect(await rows('select targetName, elapsedMs, actionName from deaths', { encounterIds: [id] })).toEqual(
    deaths.map(({ name, elapsedMs, killingBlow }) => [name, elapsedMs, killingBlow.actionName]),
  );
  const first = await sql('select encounterId, min(elapsedMs) from death group by 1', {
    encounterIds: [id.slice(0, 8)],
  });
  expect(first).toMatchObject({ rows: [[id, deaths[0].elapsedMs]], historyLost: false });
});

it('lists its tables within the page, with examples that run', async () => {
  const { call, sql } = await holding([
    loot({ gold: 2, item: 'x' }),
    ...Array.from({ length: 300 }, (_, n) => ({ type: `t${n}` })),
  ]);
  const listing = await call('query_sql', { maxBytes: 2000 });
  expect(JSON.stringify(listing).length).toBeLessThanOrEqual(2000);
  expect(listing).toMatchObject({ hasMore: true, examples: { length: 3 } });
  expect(listing.tables).toContainEqual({ name: 'loot', count: 1, columns: ['gold BIGINT', 'item VARCHAR'] });
  for (const example of listing.examples) expect(await sql(example)).toHaveProperty('rows');
});

it('keeps nothing of an earlier statement', async () => {
  const { call, rows } = await holding([loot({ gold: 1 }), loot({ gold: 2 })]);
  expect(await rows('select sum(gold) from loot')).toEqual([[3]]);
  await call('events_delete', { where: ['gold = 2'] });
  expect(await rows('select sum(gold) from loot')).toEqual([[1]]);
});

it('refuses what is not one SELECT over the recording, and names what is near', async () => {
  const { sql } = await holding([loot({ gold: 1 })]);
  const file = join(scratchFolder(), 'x.csv');
  for (const [statement, message] of [
    ['select * from loots', 'The nearest are "loot"'],
    ['select glod from loot', 'loot has "gold"'],
    ['select l.glod from loot l', 'loot has "gold"'],
    ['select gold from events', "data->>'gold'"],
    ['select * from packets', 'sessionId'],
    ['select from where', 'syntax error'],
    ['select 1; select 2', 'one SELECT'],
    ['set threads = 4', 'one SELECT'],
    [`copy loot to '${file}'`, 'one SELECT'],
    [`select * from read_text('${file}')`, 'not available'],
    [`select * from '${file}'`, 'no table'],
  ]) {
    await expect(sql(statement), statement).rejects.toMatchObject({
      code: 'invalid_argument',
      message: expect.stringContaining(message),
    });
  }
});

it('ends a statement that takes too much memory or is cancelled, and goes on', async () => {
  const server = await startServer();
  const sql = "select length(repeat('x', n)) from (select unnest([1500000000, 1500000001]) n)";
  await expect(server.call('query_sql', { sql })).rejects.toThrow('limit of 1 GB');
  const { client, call } = await connectMcp(server.url);
  const endless = { name: 'query_sql', arguments: { sql: 'select sum(range) from range(1000000000000)' } };
  await expect(client.callTool(endless, undefined, { signal: AbortSignal.timeout(700) })).rejects.toThrow();
  expect((await call('query_sql', { sql: 'select 1' })).rows).toEqual([[1]]);
});

it('leaves all else working if the engine cannot load', async () => {
  const copy = scratchFolder();
  for (const name of ['dist', 'migrations', 'schemas', 'package.json'])
    cpSync(name, join(copy, name), { recursive: true });
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const name of Object.keys(dependencies).filter((name) => !name.startsWith('@duckdb'))) {
    mkdirSync(dirname(join(copy, 'node_modules', name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(copy, 'node_modules', name), 'junction');
  }
  const { call } = await spawnRecorder(scratchFolder(), [], { main: join(copy, 'dist/cli/main.js') });
  await expect(call('query_sql', { sql: 'select 1' })).rejects.toThrow(/cannot be loaded.*@duckdb/);
  expect(await call('events_stats')).toMatchObject({ matched: 0 });
});

describe('the command', () => {
  async function stored() {
    const { recorder, data } = await holding([
      loot({ item: '=cmd()', gold: 1234.5678 }),
      { type: 'roll', timestamp: T0, data: { item: 6, id: 76561198000000001n, huge: 10n ** 30n + 1n } },
    ]);
    await recorder.close();
    return (...args) => runInProcess([...args, '--data', data]);
  }

  it('prints a table, CSV or JSON', async () => {
    const run = await stored();
    const sql = 'select item, gold from loot';
    expect((await run('sql', sql)).stdout).toBe('item         gold\n=cmd()  1234.5678\n');
    expect((await run('sql', sql, '--format', 'csv')).stdout).toBe("\uFEFFitem,gold\r\n'=cmd(),1234.5678\r\n");
    expect(JSON.parse((await run('sql', sql, '--format', 'json')).stdout).rows).toEqual([['=cmd()', 1234.5678]]);
    expect((await run('sql')).stdout).toContain('item VARCHAR, gold DOUBLE');
  });

  it('exports typed columns as Parquet', async () => {
    const [run, file] = [await stored(), join(scratchFolder(), 'x.parquet')];
    const { code, stderr } = await run('export', '-o', file);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/column data_id.*mixed types: item/s)]);
    const connection = await (await DuckDBInstance.create()).connect();
    const read = await connection.runAndReadAll(
      `select type, time, gold, item, data_id, typeof(data_id), huge::text from '${file}'`,
    );
    expect(read.getRowsJS()).toEqual([
      ['loot', new Date(T0), 1234.5678, '"=cmd()"', null, 'BIGINT', null],
      ['roll', new Date(T0), null, '6', 76561198000000001n, 'BIGINT', `${10n ** 30n + 1n}`],
    ]);
  });
});
