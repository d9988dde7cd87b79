// Asks the tools for all that a report shows.
import { AfterlogError, codeOf, messageOf, quote } from '../common/errors.js';
import { DAY_MS, LIMITS } from '../common/limits.js';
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
  const bucketMs = Math.max(SHORTEST_BUCKET_MS, 1000 * Math.ceil(durationMs / MAX_BUCKETS / 1000));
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
export async function gather(call: CallTool, { night, ...filter }: ReportScope) {
  if (night !== undefined && (filter.since !== undefined || filter.before !== undefined))
    throw new AfterlogError('invalid_argument', 'Give a night, or since and before, but not both.');
  const isOfNight = night !== undefined || Object.values(filter).every((value) => value === undefined);
  const bounds = isOfNight ? await boundsOf(call, night, filter) : undefined;
  const bosses: BossFacts[] = [];
  const notes = new Set<string>();
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const args: object = { ...filter, ...bounds, sort: 'oldest', listPulls: true, offset, ...WHOLE };
    const page = await call('combat_progress', args);
    if (page.bossCount === 0) throw noPulls('that matches');
    if (page.note) notes.add(page.note);
    for (const progress of page.bosses) bosses.push(await factsOf(call, progress, notes));
    offset = page.nextOffset;
  }
  return { bosses, notes: [...notes] };
}
