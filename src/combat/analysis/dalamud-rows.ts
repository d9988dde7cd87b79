import { groupBy, sumOf } from '../../common/collections.js';
import { quote } from '../../common/errors.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { typeMatcher } from '../../query/type-names.js';
import { actionOf, actorOf, dataOf, numeric, rounded, sourceOf, text } from '../fields.js';
import { asGiven, idMatcher, resolveDigits } from '../id-matcher.js';
import type { FightSummary } from '../summary.js';
import type { Slice } from './fight.js';

/** What DalamudMCP calls the rows that these types were made from. */
const ROW_TYPES = new Map([
  ['cast', 'action_effect'],
  ['actor', 'actor_snapshot'],
  ['cast_start', 'cast_start_observed'],
  ['cast_stop', 'cast_end_observed'],
  ['status_gain', 'status_observed'],
  ['status_loss', 'status_removed_observed'],
  ['combat_start', 'combat_start'],
  ['combat_end', 'combat_end'],
]);

/** The types that a timeline shows by default. A log has several events for each DalamudMCP row, which is too many. */
const TIMELINE_TYPES = ['combat_start', 'combat_end', 'cast_start', 'cast_stop', 'cast', 'death', 'targetable'];
const TIMELINE_KEYS = `sourceId sourceName ownerId targetId targetName actionId actionName actionType sourceSequence
  globalSequence animationLock statusId statusName param amount hp dead jobId targetable partialStart outcome reason
  targetCount`.split(/\s+/);
export const ROW_FIELDS = [
  ...TIMELINE_KEYS,
  ...'actorId durationMs targetIds rowId prePull invalidRows capture'.split(' '),
];
const LISTED_TARGETS = 8;

interface RowQuery extends Slice {
  sourceId?: string;
  actionId?: string;
  types?: string[];
  maxTimelineEvents: number;
  maxActions: number;
}

type DalamudRow = ReturnType<typeof rowOf>;

function timingOf(event: RecordedEvent, startedAt: number) {
  const { timestamp } = event;
  return {
    timestamp,
    elapsedMs: timestamp - startedAt,
    prePull: timestamp < startedAt || dataOf(event).prePull === true,
  };
}

/** An event as DalamudMCP's readers expect it: flat, and on the fight's clock. */
export function flatRow(event: RecordedEvent, { startedAt }: FightSummary): Data {
  const timing = timingOf(event, startedAt);
  const envelope = { type: event.type, id: event.id, ...timing, prePull: timing.prePull || undefined };
  return { ...envelope, ...event.data, ...envelope };
}

function rowOf(event: RecordedEvent, startedAt: number, useDalamudTypes: boolean) {
  const given = dataOf(event);
  const data: Data = event.type === 'actor' ? { ...given, sourceId: actorOf(given) } : given;
  return {
    id: event.id,
    type: useDalamudTypes ? (ROW_TYPES.get(event.type) ?? 'unknown') : event.type,
    ...timingOf(event, startedAt),
    eventType: event.type,
    data,
  };
}

function matcher(
  { fromMs = -Infinity, toMs = Infinity, sourceId, actionId, types }: RowQuery,
  game?: string,
): (row: DalamudRow) => boolean {
  const oneOf = (wanted: string | undefined) => {
    const isWanted = wanted === undefined ? undefined : idMatcher(wanted);
    return (...given: unknown[]) => !isWanted || given.some((id) => isWanted(id, game));
  };
  const [isSource, isAction] = [oneOf(sourceId), oneOf(actionId)];
  const hasType = types && typeMatcher(types);
  return ({ elapsedMs, type, eventType, data }) =>
    elapsedMs >= fromMs &&
    elapsedMs <= toMs &&
    (!hasType || [type, eventType, ROW_TYPES.get(eventType) ?? type].some(hasType)) &&
    isSource(data.sourceId, data.sourceName) &&
    isAction(data.actionId, data.actionName);
}

function withResolvedIds(query: RowQuery, rows: DalamudRow[], game?: string): RowQuery {
  const resolve = (key: 'sourceId' | 'actionId') =>
    query[key] && resolveDigits(query[key], (isWanted) => rows.some(({ data }) => isWanted(data[key], game)));
  return { ...query, sourceId: resolve('sourceId'), actionId: resolve('actionId') };
}

/** Names the first part of a query that no row meets, even alone. */
function whyNoMatch(query: RowQuery, rows: DalamudRow[], game?: string): string | undefined {
  const { sourceId, actionId, types, ...rest } = query;
  const everyRow = { ...rest, fromMs: undefined, toMs: undefined };
  const isUnmet = (part: Partial<RowQuery>) => !rows.some(matcher({ ...everyRow, ...part }, game));
  if (types && isUnmet({ types }))
    return 'No row has those types. Without types, eventCounts lists the types there are.';
  const [key, id] = Object.entries({ sourceId, actionId }).find(([key, id]) => isUnmet({ [key]: id })) ?? [];
  return id && `No row has the ${key} ${quote(asGiven(id))}. Without it, actions lists the ids and names there are.`;
}

function describeAction(uses: DalamudRow[]) {
  const data = uses[0]?.data ?? {};
  const times = uses.map((use) => use.elapsedMs);
  const gaps = times
    .slice(1)
    .map((time, index) => time - (times[index] ?? 0))
    .sort((a, b) => a - b);
  const mean = rounded(sumOf(gaps, (gap) => gap) / gaps.length, 3);
  return {
    sourceId: sourceOf(data) ?? null,
    sourceName: text(data.sourceName),
    actionType: numeric(data.actionType) ?? null,
    actionId: actionOf(data) ?? null,
    actionName: text(data.actionName) ?? null,
    effectEvents: uses.length,
    prePullEffects: uses.filter((use) => use.prePull).length,
    firstElapsedMs: times[0],
    lastElapsedMs: times.at(-1),
    observedEffectGapMs: gaps.length === 0 ? null : { min: gaps[0], max: gaps.at(-1), mean },
  };
}

/** Orders ids of any one radix by their value. */
function compareIds(a: string | null, b: string | null): number {
  const [left, right] = [a ?? '', b ?? ''];
  return left.length - right.length || Number(left > right) - Number(left < right);
}

function actionsOf(rows: DalamudRow[]) {
  const casts = rows.filter((row) => row.eventType === 'cast');
  return [...groupBy(casts, ({ data }) => `${sourceOf(data)} ${numeric(data.actionType)} ${actionOf(data)}`).values()]
    .map(describeAction)
    .sort(
      (a, b) =>
        b.effectEvents - a.effectEvents ||
        compareIds(a.sourceId, b.sourceId) ||
        (a.actionType ?? 0) - (b.actionType ?? 0) ||
        compareIds(a.actionId, b.actionId),
    );
}

function timelineRow({ data, eventType, ...row }: DalamudRow): Data {
  const details = TIMELINE_KEYS.map((key) => [key, typeof data[key] === 'string' ? data[key].slice(0, 96) : data[key]]);
  const durationMs = numeric(data.durationMs);
  const secondsKey = data.statusId === undefined ? 'totalCastTime' : 'remainingTime';
  const targetIds: unknown[] = Array.isArray(data.targetIds) ? data.targetIds : [data.targetId ?? []].flat();
  const listsTargets = eventType === 'cast' && data.rowId !== undefined;
  return {
    ...row,
    ...Object.fromEntries(details),
    [secondsKey]: durationMs === undefined ? undefined : durationMs / 1000,
    ...(listsTargets && {
      targetIds: targetIds.slice(0, LISTED_TARGETS),
      targetIdsTruncated: targetIds.length > LISTED_TARGETS,
    }),
  };
}

/**
 * The analysis that DalamudMCP offers. A fight recorded by DalamudMCP is counted by its original rows and type names,
 * so that both agree. `leftOut` counts the events outside the slice that were not loaded.
 */
export function analyseRows(summary: FightSummary, events: readonly RecordedEvent[], given: RowQuery, leftOut = 0) {
  const original = events.filter((event) => dataOf(event).rowId !== undefined);
  const isFromDalamudMcp = original.length > 0;
  const rows = (isFromDalamudMcp ? original : events).map((event) => rowOf(event, summary.startedAt, isFromDalamudMcp));
  const query = withResolvedIds(given, rows, summary.game);
  const matches = rows.filter(matcher(query, summary.game)).sort((a, b) => a.elapsedMs - b.elapsedMs || a.id - b.id);
  const counts = [...groupBy(matches, (row) => row.type)].map(([type, ofType]) => [type, ofType.length] as const);
  const actions = actionsOf(matches);
  const timeline =
    isFromDalamudMcp || query.types ? matches : matches.filter((row) => TIMELINE_TYPES.includes(row.type));
  const { fromMs = null, toMs = null, sourceId, actionId } = query;
  return {
    filter: {
      fromMs,
      toMs,
      sourceId: sourceId ? asGiven(sourceId) : null,
      actionId: actionId ? asGiven(actionId) : null,
    },
    note: matches.length === 0 ? whyNoMatch(query, rows, summary.game) : undefined,
    retainedRows: rows.length + (isFromDalamudMcp ? 0 : leftOut),
    invalidRows: numeric(dataOf(events.findLast((event) => event.type === 'combat_end')).invalidRows) ?? 0,
    matchedRows: matches.length,
    prePullRows: matches.filter((row) => row.prePull).length,
    eventCounts: Object.fromEntries(counts.sort(([a], [b]) => (a < b ? -1 : 1))),
    actionGroupCount: actions.length,
    actionsTruncated: actions.length > query.maxActions,
    actions: actions.slice(0, query.maxActions),
    timelineTruncated: timeline.length > query.maxTimelineEvents,
    timeline: timeline.slice(0, query.maxTimelineEvents).map(timelineRow),
  };
}
