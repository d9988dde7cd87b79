import { AfterlogError, quote } from '../../common/errors.js';
import { type Filter, select } from '../../query/filter.js';
import type { MessagePattern } from '../../query/patterns/grouper.js';
import type { Pair } from '../../query/patterns/moved-numbers.js';
import { areTimed, type Difference, RunComparison } from '../../query/patterns/run-comparison.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { fit } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';

const MIN_TEMPLATE_LENGTH = 120;

interface Request {
  filter: Filter;
  against: string;
  count: number;
  maxBytes: number;
  signal?: AbortSignal;
}

/**
 * From a source's first event to its last, whatever the filter. The time between the marks would include the pause before
 * the next run, and one span over all sources the difference between their clocks.
 */
async function durationMs(log: EventLog, mark: string, sources: Set<string>, signal?: AbortSignal): Promise<number> {
  const spans = new Map([...sources].map((source) => [source, { first: Infinity, last: -Infinity }]));
  await log.scan(select({ mark }), { order: 'any', fields: [], signal }, ({ source, kind, timestamp }) => {
    const span = kind === 'recorder' ? undefined : spans.get(source);
    if (span) [span.first, span.last] = [Math.min(span.first, timestamp), Math.max(span.last, timestamp)];
    return true;
  });
  return [...spans.values()].reduce((longest, { first, last }) => Math.max(longest, last - first), 0);
}

/** Cuts a long template, so that one pattern does not take the room of several. */
export function patternRow(pattern: MessagePattern, maxBytes: number) {
  const { template, count, exampleId, level, logger, exceptions, status, type } = pattern;
  const length = Math.max(MIN_TEMPLATE_LENGTH, maxBytes / 32);
  const shown = template.length > length ? `${template.slice(0, length).toWellFormed()}…` : template;
  return {
    template: shown,
    count,
    exampleId,
    level,
    logger,
    exceptions,
    status,
    type: type === 'log' ? undefined : type,
  };
}

function toRow(difference: Difference, durationsMs: Pair<number>, maxBytes: number) {
  if (!('counts' in difference)) return difference;
  const { change, counts } = difference;
  const [before, now] = counts;
  const named = 'pattern' in difference ? patternRow(difference.pattern, maxBytes) : { type: difference.type };
  if (change !== 'changed') return { change, ...named, count: before + now };
  const rate = (side: 0 | 1) => Number(((counts[side] * 60_000) / durationsMs[side]).toPrecision(3));
  const perMinute = areTimed(durationsMs) ? { before: rate(0), now: rate(1) } : undefined;
  return { change, ...named, count: now, countBefore: before, perMinute };
}

/** The result of `events_summarize` with `against`. */
export async function compareRuns(log: EventLog, { filter, against, count, maxBytes, signal }: Request) {
  const { mark } = filter;
  if (mark === undefined) {
    throw new AfterlogError('invalid_argument', `Give mark too: the run to compare with ${quote(against)}.`);
  }
  const selections = [select({ ...filter, mark: against }), select(filter)] as const;
  const runs = new RunComparison();
  for (const side of [0, 1] as const) {
    await log.scan(selections[side], { signal }, (event) => {
      if (!selections[side].passesOver(event)) runs.add(event, side);
      return true;
    });
  }
  const durationsMs: Pair<number> = [
    await durationMs(log, against, runs.sources, signal),
    await durationMs(log, mark, runs.sources, signal),
  ];

  const differences = runs.differences(durationsMs);
  const empty = selections[runs.matched.lastIndexOf(0)];
  const header = {
    matched: runs.matched[1],
    durationMs: durationsMs[1],
    against: { mark: against, matched: runs.matched[0], durationMs: durationsMs[0] },
    historyLost: selections.some((selection) => log.lost(selection)),
    note: empty
      ? await explainEmpty(log, empty, { signal })
      : runs.isComplete
        ? undefined
        : 'Too many different messages or fields to compare them all. Narrow the filter.',
  };
  const rows = differences.slice(0, count).map((difference) => toRow(difference, durationsMs, maxBytes));
  return fit(rows, maxBytes, (shown) => {
    const that = (wanted: Difference['change']) =>
      shown.flatMap(({ change, ...row }) => (change === wanted ? [row] : []));
    const moreDifferences = differences.length - shown.length || undefined;
    return { ...header, new: that('new'), gone: that('gone'), changed: that('changed'), moreDifferences };
  });
}
