// Scans beside DuckDB and the last release, and the questions that build on scans.
import { expect, it } from 'vitest';
import { afterlogOverHttp, duckDb, filled, RELEASE, releasedMain } from './support/contenders.js';
import { directoryBytes, EVENTS, median, report, round, timed } from './support/measure.js';
import { inBatches, START, worldLines } from './support/workload.js';

const RUNS = 11;
const PHRASE = 'stack on me';
const DAMAGE = { types: ['damage'], field: 'amount', maxBytes: 1 << 20 };

/** The first column of each statement adds up to the number of events that match. */
const SCANS = {
  'sum by sourceName': [
    { ...DAMAGE, groupBy: ['sourceName'] },
    "SELECT count(*), sourceName, sum(amount) FROM events WHERE type = 'damage' GROUP BY 2",
  ],
  'count by type': [
    { groupBy: ['type'], kinds: ['combat', 'chat', 'log', 'packet', 'data'] },
    'SELECT count(*), type FROM events GROUP BY 2',
  ],
  'count where amount > 34000': [{ where: ['amount > 34000'] }, 'SELECT count(*) FROM events WHERE amount > 34000'],
  'a phrase in any text': [{ contains: PHRASE }, `SELECT count(*) FROM events WHERE message ILIKE '%${PHRASE}%'`],
  'sum a minute': [
    { ...DAMAGE, bucketMs: 60_000 },
    "SELECT count(*), timestamp // 60000, sum(amount) FROM events WHERE type = 'damage' GROUP BY 2",
  ],
};

const started = async (lines, main) => afterlogOverHttp((await filled(inBatches(lines), main)).data, main);

/** The median time of each, taken in turn. */
async function medians(works, runs = RUNS) {
  const times = works.map(() => []);
  for (let run = 0; run < runs; run++)
    for (const [index, work] of works.entries()) times[index].push(await timed(work));
  return times.map((list) => round(median(list)));
}

it('scans', async () => {
  const lines = [...worldLines(EVENTS)];
  const [ours, released, duck] = [await started(lines), await started(lines, releasedMain()), await duckDb(lines)];
  const rows = {};
  for (const [name, [args, sql]] of Object.entries(SCANS)) {
    const expected = (await duck.rows(sql)).reduce((sum, [count]) => sum + Number(count), 0);
    expect((await ours.tool('events_stats', args)).matched, name).toBe(expected);
    const calls = [ours, released].map((recorder) => () => recorder.tool('events_stats', args));
    const [ms, releasedMs, duckMs] = await medians([...calls, () => duck.rows(sql)]);
    rows[name] = { Afterlog: ms, [RELEASE]: releasedMs, DuckDB: duckMs, "times DuckDB's": round(ms / duckMs) };
  }
  const ratios = Object.values(rows).map((row) => row["times DuckDB's"]);
  rows['geometric mean'] = { "times DuckDB's": round(ratios.reduce((a, b) => a * b) ** (1 / ratios.length)) };
  const [bytes, releasedBytes] = [ours, released].map(({ data }) => round(directoryBytes(data) / EVENTS));
  rows['bytes an event'] = { Afterlog: bytes, [RELEASE]: releasedBytes, DuckDB: round(duck.bytes / EVENTS) };
  report('Scans of the open world, median ms', rows);
});

it('summaries', async () => {
  const messageOf = (n) =>
    [
      `Scanned ${n % 997} objects in ${(n % 9973) / 100} ms around territory ${n % 1200}`,
      `Resolved signature ${Math.imul(n, 0x9e3779b1).toString(16)} for the hook`,
      `Request ${n} to /api/v2/items/${n % 40_000} took ${n % 3000} ms and will be retried`,
    ][n % 3];
  const line = (_, n) => JSON.stringify({ type: 'log', data: { level: 'information', message: messageOf(n) } });
  const { tool } = await started(Array.from({ length: EVENTS }, line));
  expect((await tool('events_summarize')).patterns).toHaveLength(3);
  const counts = ['e', 'objects'].map((contains) => () => tool('events_stats', { contains }));
  const [summary, all, some] = await medians([() => tool('events_summarize'), ...counts], 5);
  report(`${EVENTS} messages, median ms`, {
    events_summarize: summary,
    'count of all by contains': all,
    'of a third': some,
  });
});

it('each', async () => {
  const line = (_, n) =>
    JSON.stringify({
      type: n % 2 ? 'reply' : 'request',
      timestamp: START + n,
      data: { reqId: n >> 1, path: '/items' },
    });
  const { tool } = await started(Array.from({ length: EVENTS }, line));
  const steps = [{ types: ['request'] }, { types: ['reply'], withinMs: 2000 }];
  const each = () => tool('events_expect', { steps, by: 'reqId', each: true, afterId: 0 });
  expect(await each()).toMatchObject({ met: EVENTS / 2, failed: 0 });
  async function readAll() {
    for (let page = { lastId: 0, hasMore: true }; page.hasMore; ) {
      page = await tool('query_events', { afterId: page.lastId, count: 10_000, maxBytes: 1 << 20 });
    }
  }
  const findNone = () => tool('query_events', { where: ['reqId matches ^x'], count: 1 });
  const [eachMs, pagedMs, scanMs] = await medians([each, readAll, findNone], 5);
  report(`${EVENTS} events, median ms`, {
    each: eachMs,
    'query_events, all pages': pagedMs,
    'query_events, testing each': scanMs,
  });
});
