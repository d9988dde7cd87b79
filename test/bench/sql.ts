// query_sql beside DuckDB on Parquet, at ten times the events, and what it costs a waiting reader.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { afterlogOverHttp, duckDb, filled, mcpCaller } from './support/contenders.js';
import { EVENTS, medianMs, processUse, report, round, timed } from './support/measure.js';
import { waitLoop, wakeLatency } from './support/wake.js';
import { inBatches, worldLines } from './support/workload.js';

const RUNS = 7;
const SUM = 'SELECT sourceName, sum(amount) FROM';
/** Ours, and the same question of one table of all events. */
const STATEMENTS = {
  'sum of damage by sourceName': [`${SUM} damage GROUP BY 1`, `${SUM} events WHERE type = 'damage' GROUP BY 1`],
  'count by type and source': Array(2).fill(
    "SELECT type, source, count(*) FROM events WHERE type NOT LIKE 'encounter%' GROUP BY ALL",
  ),
};

const started = async (lines) => afterlogOverHttp((await filled(inBatches(lines))).data);
const engineMb = ({ pid }) => processUse(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim()).peakMb;

it('beside DuckDB', async () => {
  const lines = [...worldLines(EVENTS)];
  const [recorder, duck] = [await started(lines), await duckDb(lines)];
  const query = (sql) => recorder.tool('query_sql', { sql });
  const rows = { 'starting the engine': { Afterlog: round(await timed(() => query('SELECT 1'))) } };
  for (const [name, [ours, theirs]] of Object.entries(STATEMENTS)) {
    const asText = (found) => found.map(String).sort();
    expect(asText((await query(ours)).rows)).toEqual(asText(await duck.rows(theirs)));
    const [ms, duckMs] = [await medianMs(RUNS, () => query(ours)), await medianMs(RUNS, () => duck.rows(theirs))];
    rows[name] = { Afterlog: ms, DuckDB: duckMs, "times DuckDB's": round(ms / duckMs) };
  }
  report(`SQL over ${EVENTS} events, median ms`, rows);

  const wake = async () => wakeLatency(10, (line) => recorder.send([line]), await waitLoop(mcpCaller(recorder)));
  const atRest = await wake();
  let isBusy = true;
  const querying = (async () => {
    while (isBusy) for (const [sql] of Object.values(STATEMENTS)) await query(sql);
  })();
  report('From push to wake, in ms', { 'at rest': atRest, 'during SQL': await wake() });
  isBusy = false;
  await querying;
});

it('ten times the events', async () => {
  const { tool, child } = await started(worldLines(10 * EVENTS));
  const rows = {};
  for (const [name, [sql]] of Object.entries(STATEMENTS)) {
    const ms = round(await timed(async () => expect((await tool('query_sql', { sql })).rowCount).toBeGreaterThan(1)));
    rows[name] = { ms, "the recorder's peak MB": processUse(child.pid).peakMb, "the engine's": engineMb(child) };
  }
  report(`SQL over ${10 * EVENTS} events`, rows);
});
