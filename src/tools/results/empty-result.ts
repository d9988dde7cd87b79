import { quote } from '../../common/errors.js';
import { BUILT_IN_TYPES } from '../../events/catalog.js';
import type { RecordedEvent } from '../../events/event.js';
import { adviceOn, closest, examples, missingFieldAdvice } from '../../query/advice.js';
import type { Comparison } from '../../query/comparisons.js';
import type { Condition } from '../../query/conditions.js';
import type { Selection } from '../../query/filter.js';
import { type FilterPart, firstUnmet, partsOf, selectParts } from '../../query/filter-parts.js';
import { hasWildcard } from '../../query/type-names.js';
import type { EventLog } from '../../recorder/log/event-log.js';

const SAMPLE_SIZE = 200;
const RECENT_EVENTS = 2000;
/** So that the note leaves room in the smallest result. */
export const MAX_NOTE_BYTES = 400;
const NAMES_SHOWN = 4;

/** The log or a fight, as the caller may see it. The note is made from nothing else. */
type Searchable = Pick<EventLog, 'scan'> & Partial<Pick<EventLog, 'types'>>;

interface Search {
  /** Search only the newest events of the selected types. For waits and cursors, where an empty result is routine. */
  recentOnly?: boolean;
  /** Conditions that the tool adds by itself, which are not the caller's to change. */
  within?: Condition[];
  signal?: AbortSignal;
}

type Newest = (parts: FilterPart[], count: number, ...extra: Condition[]) => Promise<RecordedEvent[]>;

const isStream = ({ key }: FilterPart) => key === 'types' || key === 'kinds';

function describe({ key, value }: FilterPart): string {
  if (typeof value === 'number') return `${key} ${value}`;
  if (!Array.isArray(value)) return `${key} ${quote(value)}`;
  return `${key} ${value.slice(0, NAMES_SHOWN).map(quote).join(', ')}${value.length > NAMES_SHOWN ? ', …' : ''}`;
}

function typeAdvice(types: readonly string[], stored: string[]): string {
  for (const type of types.filter((name) => !BUILT_IN_TYPES.includes(name) && !stored.includes(name))) {
    const stem = type.replace(/\.?[*%]/g, '');
    const meant = hasWildcard(type) ? undefined : closest(type, [...stored, ...BUILT_IN_TYPES]);
    if (meant) return `Types match exactly: write ${quote(meant)}, not ${quote(type)}.`;
    const alike = stored.filter((name) => name.toLowerCase().includes(stem.toLowerCase()));
    if (alike.length > 0) return `Only * is a wildcard. ${examples('Similar types', alike)}`;
  }
  return examples('Types', stored);
}

/** Adds one part at a time until nothing is left. Each event that is found clears all the parts that it meets. */
async function firstUnmetByAll(parts: FilterPart[], newest: Newest): Promise<FilterPart | undefined> {
  let [part] = parts;
  while (part) {
    const [event] = await newest(parts.slice(0, parts.indexOf(part) + 1), 1);
    if (!event) return part;
    part = firstUnmet(parts, event);
  }
  return undefined;
}

async function adviceOnPart(part: FilterPart, earlier: FilterPart[], newest: Newest): Promise<string> {
  const sample = await newest(earlier, SAMPLE_SIZE);
  const [condition] = part.requires.conditions ?? [];
  if (!sample[0]) return 'No events are stored.';
  if (part.key === 'kinds')
    return examples(
      'Kinds',
      sample.map(({ kind }) => kind),
    );
  if (!condition) return `The last one stored has timestamp ${sample[0].timestamp}.`;
  if (condition.op !== 'compare') return adviceOn(condition, sample);
  const hasField: Comparison = { ...condition, operator: 'exists' };
  const withField = await newest(earlier, SAMPLE_SIZE, hasField);
  return withField.length > 0 ? adviceOn(condition, withField) : missingFieldAdvice(condition, sample);
}

/** The newest events of the selected types, without their data. */
async function recentEvents(log: Searchable, parts: FilterPart[], signal?: AbortSignal): Promise<RecordedEvent[]> {
  const events: RecordedEvent[] = [];
  const options = { order: 'newest', fields: [], limit: RECENT_EVENTS, signal } as const;
  await log.scan(selectParts(parts.filter(isStream)), options, (event) => events.push(event) < RECENT_EVENTS);
  return events;
}

async function typeNames(log: Searchable, { recentOnly, signal }: Search): Promise<string[]> {
  // Listing the types that an agent may see can take a scan of all chat.
  const listed = recentOnly ? undefined : (await log.types?.())?.filter(({ count }) => count > 0);
  return [...new Set((listed ?? (await recentEvents(log, [], signal))).map(({ type }) => type))];
}

export function clipNote(note: string): string {
  const { read } = new TextEncoder().encodeInto(note, new Uint8Array(MAX_NOTE_BYTES));
  return read < note.length ? `${note.slice(0, read)}…` : note;
}

/**
 * The `note` of an empty result: the first part of the filter that nothing meets, and what to write instead. It is
 * undefined if some event meets the whole filter, since the result is then empty only because of its cursor.
 */
export async function explainEmpty(log: Searchable, selection: Selection, search: Search): Promise<string | undefined> {
  const { recentOnly, within = [], signal } = search;
  const parts = partsOf(selection.parsed);
  const { mark } = selection.parsed;
  const outsideMark = mark && !recentOnly ? `Nothing matches between the mark ${quote(mark)} and the next.` : undefined;
  if (parts.length === 0) return outsideMark;
  const recent = recentOnly && !parts.every(isStream) ? await recentEvents(log, parts, signal) : [];
  const afterId = (recent[RECENT_EVENTS - 1]?.id ?? 1) - 1;
  const newest: Newest = async (met, limit, ...extra) => {
    const events: RecordedEvent[] = [];
    const options = { order: 'newest', afterId, limit, signal } as const;
    await log.scan(selectParts(met, ...within, ...extra), options, (event) => events.push(event) < limit);
    return events;
  };

  const part = await firstUnmetByAll(parts, newest);
  if (!part) return outsideMark;
  const earlier = parts.slice(0, parts.indexOf(part));
  const { types } = part.requires;
  const advice = types ? typeAdvice(types, await typeNames(log, search)) : await adviceOnPart(part, earlier, newest);
  const keys = [...new Set(earlier.map(({ key }) => (key === part.key ? 'the comparisons before it' : key)))];
  const scope = keys.length > 0 ? ` selected by ${keys.join(', ')}` : '';
  return clipNote(`No ${afterId > 0 ? 'recent ' : ''}event${scope} meets ${describe(part)}. ${advice}`.trim());
}

/** For a tool that pages: no note unless the page is empty. */
export async function noteOnPage(
  log: Searchable,
  query: { selection: Selection; afterId?: number; beforeId?: number; signal?: AbortSignal },
  { events }: { events: unknown[] },
): Promise<string | undefined> {
  if (events.length > 0) return undefined;
  return explainEmpty(log, query.selection, {
    recentOnly: Boolean(query.afterId || query.beforeId),
    signal: query.signal,
  });
}
