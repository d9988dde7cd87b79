import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { openRecorder } from '../support/harness.js';

const logsIn = (folder) =>
  readdirSync(corpusPath(folder))
    .filter((name) => !name.endsWith('.json'))
    .map((name) => [folder, name]);

/** For each folder, statements and the expected value that each gives, where a log has one. */
const TOTALS = {
  act: {
    total_damage: 'select sum(amount) from damage where not periodic',
    total_healing: 'select sum(amount) from heal where not periodic',
    death_count: 'select count(*) from death',
  },
  wow: {
    total_damage: 'select sum(amount) from damage',
    total_healing: 'select sum(amount) from heal',
    player_deaths: "select count(*) from death where targetId like 'Player-%'",
    total_overheal: 'select sum(overheal) from heal',
  },
  text: {
    warning: "select count(*) from log where level = 'warning'",
    error: "select count(*) from log where level = 'error'",
    errorOrWorse: "select count(*) from log where level in ('error', 'fatal')",
    records: "select count(*) from events where kind in ('log', 'chat', 'combat', 'state')",
    damage: 'select sum(amount) from damage',
    playersKilled: 'select count(*) from death',
  },
};

it.each(Object.keys(TOTALS).flatMap(logsIn))('SQL on %s/%s', async (folder, name) => {
  const { call, importBytes } = await openRecorder();
  await importBytes(readFileSync(corpusPath(folder, name)), { name });
  const rows = async (sql) => (await call('query_sql', { sql, maxBytes: 1 << 20 })).rows;

  const expected =
    folder === 'text'
      ? corpusJson(folder, 'expected.json')[name]
      : corpusJson(folder, name.replace(/\.\w+$/, '.expected.json'));
  const totals = Object.entries(TOTALS[folder]).filter(([key]) => expected[key] > 0);
  for (const [key, sql] of totals) expect(await rows(sql), key).toEqual([[expected[key]]]);

  const { groups } = await call('events_stats', { groupBy: ['type'], field: 'amount' });
  expect(Object.fromEntries(await rows('select type, count(*) from events group by 1'))).toEqual(
    Object.fromEntries(groups.map(({ key, count }) => [key.type, count])),
  );
  for (const { key, count, sum } of groups.filter(({ sum }) => sum > 0))
    expect(await rows(`select count(*), sum(amount) from "${key.type}"`)).toEqual([[count, sum]]);
});
