// Asks the tools for all that a report shows.
import { AfterlogError, codeOf, messageOf, quote } from '../common/errors.js';
import { DAY_MS, LIMITS } from '../common/limits.js';
import { evenBucketMs } from '../common/rate-series.js';
import type { ToolName, ToolResult } from '../tools/catalog.js';

/** Calls a tool, in this process or in a running recorder. */
export type CallTool = <Name extends ToolName>(tool: Name, args: object) => Promise<ToolResult<Name>>;

/** The filter of `combat_progress`, and a night's date. With none of them, the report is of the latest night. */
export interface ReportScope {
  night?: string;
  name?: string;
  difficulty?: string;
  zone?: string;
  since?: number | string;
  before?: number | string;
  /** Only the boss of the pull with this id. A name can match several bosses, or only some of one's pulls. */
  bossOfPull?: string;
}

export type Progress = ToolResult<'combat_progress'>['bosses'][number];
export type Breakdown = ToolResult<'combat_breakdown'>;
export type BossFacts = Awaited<ReturnType<typeof factsOf>>;

const WHOLE = { maxBytes: LIMITS.resultBytes };

const MAX_BUCKETS = 60;
/** Two global cooldowns: a chart of less would show only their rhythm. */
const SHORTEST_BUCKET_MS = 5000;

const noPulls = (which: string) =>
  new AfterlogError('not_found', `There is no finished boss pull ${which}. afterlog fights lists what is stored.`);

/** The times between which the night's pulls lie. A night can run past midnight. */
async function boundsOf(call: CallTool, night: string | undefined, filter: ReportScope) {
  const date = night ?? (await call('combat_progress', { count: 1 })).bosses[0]?.nights.at(-1)?.date;
  if (date === undefined) throw noPulls('to report');
  const midnight = /^\d{4}-\d\d-\d\d$/.test(date) ? new Date(`${date}T00:00`).getTime() : Number.NaN;
  if (Number.isNaN(midnight))
    throw new AfterlogError('invalid_argument', `The night ${quote(date)} is not a date such as 2026-03-01.`);
  // The dates are the recorder's, whose time zone may be over a day from ours.
  const days = { since: Math.max(0, midnight - 2 * DAY_MS), before: midnight + 4 * DAY_MS };
  const { bosses } = await call('combat_progress', { ...filter, ...days, listPulls: true, ...WHOLE });
  const starts = bosses.flatMap(({ pullList = [] }) =>
    pullList.filter((pull) => pull.date === date).map(({ startedAt }) => startedAt),
  );
  if (starts.length === 0) {
    const near = [...new Set(bosses.flatMap(({ nights }) => nights.map((other) => other.date)))].sort();
    const hint = near.length > 0 ? `, by the recorder's clock. There is one on ${near.join(' and ')}` : '';
    throw noPulls(`on the night of ${date}${hint}`);
  }
  return { since: Math.floor(Math.min(...starts)), before: Math.ceil(Math.max(...starts)) };
}

async function factsOf(call: CallTool, progress: Progress, notes: Set<string>) {
  // One damaged or oversized fight should cost a table, not the report.
  const orNote = (error: unknown) => {
    if (codeOf(error) !== 'corrupt_data' && codeOf(error) !== 'limit_exceeded') throw error;
    notes.add(`A table is left out: ${messageOf(error)}`);
    return undefined;
  };
  const sum = (metric: string, encounterIds: string[], bucketMs?: number) =>
    call('combat_breakdown', { metric, encounterIds, bucketMs, ...WHOLE }).catch(orNote);
  const allIds = (progress.pullList ?? []).map(({ encounterId }) => encounterId);
  const { encounterId, durationMs } = progress.best;
  const bucketMs = evenBucketMs(durationMs, MAX_BUCKETS, SHORTEST_BUCKET_MS);
  return {
    progress,
    bucketMs,
    interrupts: await sum('interrupts', allIds),
    dispels: await sum('dispels', allIds),
    damage: await sum('damage', [encounterId], bucketMs),
    healing: await sum('healing', [encounterId]),
    deaths: (await call('combat_deaths', { encounterId, windowMs: 1, ...WHOLE }).catch(orNote))?.deaths ?? [],
  };
}

/** The bosses in the order in which they were first pulled. */
export async function gather(call: CallTool, { night, bossOfPull, ...filter }: ReportScope) {
  if (night !== undefined && (filter.since !== undefined || filter.before !== undefined))
    throw new AfterlogError('invalid_argument', 'Give a night, or since and before, but not both.');
  const isOfNight = night !== undefined || [bossOfPull, ...Object.values(filter)].every((value) => value === undefined);
  const bounds = isOfNight ? await boundsOf(call, night, filter) : undefined;
  const bosses: BossFacts[] = [];
  const notes = new Set<string>();
  const isWanted = ({ pullList = [] }: Progress) =>
    bossOfPull === undefined || pullList.some(({ encounterId }) => encounterId === bossOfPull);
  // A page's note covers all its bosses, so one boss needs a page of its own.
  const count = bossOfPull === undefined ? undefined : 1;
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const args: object = { ...filter, ...bounds, sort: 'oldest', listPulls: true, count, offset, ...WHOLE };
    const page = await call('combat_progress', args);
    const wanted = page.bosses.filter(isWanted);
    if (page.note && wanted.length > 0) notes.add(page.note);
    for (const progress of wanted) bosses.push(await factsOf(call, progress, notes));
    offset = page.nextOffset;
  }
  if (bosses.length === 0) throw noPulls('that matches');
  return { bosses, notes: [...notes] };
}
