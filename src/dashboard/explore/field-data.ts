import { groupBy } from '../../common/collections.js';
import { isData } from '../../events/event.js';
import type { ToolResult } from '../../tools/catalog.js';
import { callTool, MAX_RESULT } from '../api.js';
import { type TypedFilter, withComparison } from '../live/filter.js';

export type Group = ToolResult<'events_stats'>['groups'][number];

export const STATISTICS = {
  avg: 'Average',
  max: 'Maximum',
  min: 'Minimum',
  p50: 'Median',
  p99: '99th percentile',
  sum: 'Sum',
  count: 'Count of events',
};
export type Statistic = keyof typeof STATISTICS;

const SAMPLE_EVENTS = 200;
const RARE_EXAMPLES = 10;
/** A comparison cannot name a key that holds one of these. */
const OPERATOR = /[=!<>~]|\s(and|or)\s|\s(is|not)$|^\s*$/i;
const MAX_DEPTH = 3;
const POINTS = 400;
const BUCKET_STEPS_S = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 21_600, 86_400];
export const MAX_LINES = 8;
const MAX_MARKS = 200;
/** The year 10000. A later time was recorded in the wrong unit, and would squeeze all the others into one point. */
const LAST_PLAUSIBLE_MS = 253_402_300_800_000;

const having = (filter: TypedFilter, field: string) => withComparison(filter, `${field} exists`);

function pathsIn(value: unknown, isWanted: (value: unknown) => boolean, path: string[] = []): string[] {
  if (!isData(value)) return isWanted(value) ? [path.join('.')] : [];
  if (path.length === MAX_DEPTH) return [];
  return Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, isWanted, [...path, key]));
}

/** The fields of a type's events, by whether they hold numbers or text. */
export async function sampleFields(filter: TypedFilter, signal: AbortSignal) {
  const read = async (args: object) =>
    (await callTool('query_events', { ...filter, ...MAX_RESULT, count: SAMPLE_EVENTS, ...args }, signal)).events;
  const [newest, oldest, status] = await Promise.all([
    read({}),
    read({ afterId: 0 }),
    callTool('recorder_status', { types: filter.types, ...MAX_RESULT }, signal),
  ]);
  const events = [...newest, ...oldest];
  // The recorder lists a type's keys, but not what they hold. So a rare one needs an example.
  const seen = new Set(events.flatMap(({ data }) => Object.keys(data ?? {})));
  const rare = status.types.flatMap(({ fields }) => fields).filter((key) => !seen.has(key) && !OPERATOR.test(key));
  for (const key of rare) events.push(...(await read({ ...having(filter, key), count: RARE_EXAMPLES })));
  const holding = (type: string) => [
    ...new Set(events.flatMap(({ data }) => pathsIn(data, (value) => typeof value === type))),
  ];
  return { numbers: holding('number'), texts: holding('string') };
}

interface Question {
  filter: TypedFilter;
  /** Without one, the events are only counted. */
  field?: string;
  splitBy?: string;
  statistic: Statistic;
}

export type Series = NonNullable<Awaited<ReturnType<typeof loadSeries>>['series']>;

export async function loadSeries({ filter: given, field, splitBy, statistic }: Question, signal: AbortSignal) {
  const filter = field ? having(given, field) : given;
  const stats = (args: object) => callTool('events_stats', { ...filter, ...MAX_RESULT, field, ...args }, signal);
  /** The figures of many lines can take several pages. */
  async function allGroups(args: object): Promise<Group[]> {
    const groups: Group[] = [];
    for (let hasMore = true; hasMore; ) {
      const page = await stats({ ...args, count: 10_000, offset: groups.length });
      groups.push(...page.groups);
      hasMore = page.hasMore;
    }
    return groups;
  }

  const { groups, groupCount, matched, note, historyLost } = await stats({
    groupBy: splitBy && [splitBy],
    count: MAX_LINES,
    percentiles: field ? [50, 99] : undefined,
  });
  const [span] = (await stats({ field: 'timestamp', before: filter.before ?? LAST_PLAUSIBLE_MS })).groups;
  const { min: since, max: before, count: dated = 0 } = span ?? {};
  const summary = { note, historyLost, undated: Math.max(0, matched - dated), moreLines: groupCount - groups.length };
  const lacksNumbers = field && groups.every(({ min }) => min === undefined);
  if (since === undefined || before === undefined || lacksNumbers) return { ...summary, series: undefined };

  const wantedMs = (before - since) / POINTS;
  const bucketMs = BUCKET_STEPS_S.map((seconds) => seconds * 1000).find((ms) => ms >= wantedMs) ?? Math.ceil(wantedMs);
  const percentiles = statistic.startsWith('p') ? [Number(statistic.slice(1))] : undefined;
  const range = { since: Math.floor(since), before: Math.ceil(before) };
  const buckets = await allGroups({ ...range, bucketMs, groupBy: splitBy && [splitBy], percentiles });
  const nameOf = ({ key }: Group) => (splitBy ? JSON.stringify(key[splitBy]) : '');
  const byName = groupBy(buckets, nameOf);
  const lines = groups.map((total) => ({
    label: splitBy
      ? nameOf(total)
          .replace(/^"(.*)"$/, '$1')
          .replace(/^null$/, '(none)')
      : (field ?? 'events'),
    total,
    byStart: new Map(byName.get(nameOf(total))?.map((bucket) => [Number(bucket.key.bucket), bucket])),
  }));
  // A mark is usually set just before the events that it is about.
  const markRange = { since: Math.max(1, Math.floor(since - (before - since) / 10 - 1000)), before: range.before };
  const markFilter = { kinds: ['recorder'], types: ['mark'], ...markRange, count: MAX_MARKS, ...MAX_RESULT };
  const { events, hasMore: hasMoreMarks } = await callTool('query_events', markFilter, signal);
  const marks = events
    .map(({ timestamp, subject }) => ({ x: timestamp, label: subject ?? '' }))
    .sort((a, b) => a.x - b.x);
  return {
    ...summary,
    series: { since: Math.min(since, marks[0]?.x ?? since), before, bucketMs, lines, marks, hasMoreMarks },
  };
}
