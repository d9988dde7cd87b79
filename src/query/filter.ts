import { AfterlogError, quote } from '../common/errors.js';
import { normalForms } from '../common/text.js';
import { subjectsOf } from '../events/actor-ids.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import { LEVELS, type Level, parseLevel } from '../events/levels.js';
import type { Columns, Rows } from './columns.js';
import { parseWhere } from './comparisons.js';
import { type Condition, isPattern } from './conditions.js';
import type { Digest } from './digest.js';
import { compileCondition, type Predicate } from './predicates.js';
import { keepByKeys, keepIdsBetween, keepTimesWithin } from './rows.js';
import { hasWildcard, typeMatcher } from './type-names.js';

/** A filter as callers write it and as it is saved. An event must meet every key that is given. */
export interface Filter {
  /** `*` stands for any text. */
  types?: string[];
  kinds?: Kind[];
  sources?: string[];
  subject?: string;
  contains?: string;
  /** In any usual spelling. Events with no level do not pass. */
  minLevel?: string;
  /** Unix ms, inclusive. */
  since?: number;
  /** Unix ms, inclusive. */
  before?: number;
  where?: string[];
  /** The events from the latest mark of this name to the next mark. */
  mark?: string;
  /** False skips imported events, unless `sources` is given. */
  includeImported?: boolean;
}

/** Neither end is included. */
export interface MarkedIds {
  afterId: number;
  beforeId: number;
}

/** Everything that a selection tests, as data. */
export interface ParsedFilter {
  /** Absent means any, and likewise for `kinds`. */
  readonly types?: readonly string[];
  readonly kinds?: readonly Kind[];
  /** Unix ms, inclusive. An open end is infinite. */
  readonly since: number;
  readonly before: number;
  /** All must hold. They are tested in this order, so the cheapest come first. */
  readonly conditions: readonly Condition[];
  readonly skipImported: boolean;
  readonly mark?: string;
  /** Where the mark lies, which the log looks up for each read. Until then no event matches. */
  readonly markedIds?: MarkedIds;
}

/** A compiled filter. Besides `matches`, it has the coarser tests that let a scan skip whole chunks and columns. */
export interface Selection extends Pick<ParsedFilter, 'since' | 'before'> {
  readonly parsed: ParsedFilter;
  /** Every type that can match, if they can be listed. */
  readonly types?: readonly string[];
  /** The keys of `data` that `matches` reads, or undefined if it may read any. */
  readonly fields?: readonly string[];
  /** Whether events of this kind and type can match. */
  admits(stream: { kind: Kind; type: string }): boolean;
  /** Throws `limit_exceeded` if a pattern is too slow. */
  matches(event: RecordedEvent): boolean;
  /** The rows that meet all that can be tested by column. */
  narrow(block: Columns, rows: Rows): Rows;
  /** What is left to test after `narrow`, event by event. */
  readonly remainder?: Pick<Predicate, 'fields' | 'holds'>;
  /** The only ids that can match, ascending, if it lists them. */
  readonly ids?: readonly number[];
  /** Returns false only if none of the events that the digest describes matches. */
  mayMatch(digest: Digest): boolean;
  /** Whether a matching event is to be skipped, and counted in `skippedImported`, because it was imported. */
  passesOver(event: RecordedEvent): boolean;
}

const MAX_WILDCARD_TYPES = 32;
const MAX_PATTERNS = 8;

const distinct = <Value>(values?: Value[]) => (values?.length ? [...new Set(values)] : undefined);

const STREAM_KEYS = { envelope: ['kind', 'type'], fields: [] } as const;

const fieldsOf = (predicates: Predicate[]) =>
  predicates.every(({ fields }) => fields) ? predicates.flatMap(({ fields }) => fields ?? []) : undefined;

function checkCount(items: unknown[], most: number, what: string): void {
  if (items.length > most) throw new AfterlogError('invalid_argument', `A filter may have at most ${most} ${what}.`);
}

export function parseMinLevel(text: string): Level {
  const level = parseLevel(text);
  if (level) return level;
  throw new AfterlogError('invalid_argument', `minLevel ${quote(text)} is not one of ${LEVELS.join(', ')}.`);
}

/** Throws `invalid_argument` if a comparison or level is malformed. `extra` holds a tool's own conditions. */
export function parseFilter(filter: Filter, extra: Condition[] = []): ParsedFilter {
  const { subject, contains, minLevel, where, since = -Infinity, before = Infinity } = filter;
  const [types, sources] = [distinct(filter.types), distinct(filter.sources)];
  const conditions: Condition[] = [];
  if (subject !== undefined) conditions.push({ op: 'subject', subjects: subjectsOf(subject) });
  if (sources) conditions.push({ op: 'source', sources });
  if (minLevel !== undefined) conditions.push({ op: 'minLevel', level: parseMinLevel(minLevel) });
  conditions.push(...(where ?? []).map(parseWhere), ...extra);
  if (contains) conditions.push({ op: 'contains', text: contains });
  checkCount(types?.filter(hasWildcard) ?? [], MAX_WILDCARD_TYPES, 'types with a *');
  checkCount(conditions.filter(isPattern), MAX_PATTERNS, 'comparisons with matches');
  const skipImported = filter.includeImported === false && !sources;
  return { types, kinds: distinct(filter.kinds), since, before, conditions, skipImported, mark: filter.mark };
}

/** Throws `invalid_argument` if a pattern cannot be used. */
export function compileFilter(parsed: ParsedFilter): Selection {
  const { since, before, skipImported } = parsed;
  const [hasType, kinds] = [parsed.types && typeMatcher(parsed.types), parsed.kinds && new Set(parsed.kinds)];
  const predicates = parsed.conditions.map(compileCondition);
  if (parsed.mark !== undefined) {
    const { afterId = 0, beforeId = 0 } = parsed.markedIds ?? {};
    const narrow: Predicate['narrow'] = (block, rows) => keepIdsBetween(block, rows, afterId, beforeId);
    predicates.unshift({ fields: [], holds: ({ id }) => id > afterId && id < beforeId, narrow });
  }
  const isListed: Selection['admits'] = ({ kind, type }) => (!hasType || hasType(type)) && (!kinds || kinds.has(kind));
  const byEvent = predicates.filter(({ narrow }) => !narrow);
  return {
    parsed,
    types: parsed.types?.some(hasWildcard) ? undefined : parsed.types?.flatMap(normalForms),
    since,
    before,
    fields: fieldsOf(predicates),
    ids: predicates.find(({ ids }) => ids)?.ids,
    remainder:
      byEvent.length > 1
        ? { fields: fieldsOf(byEvent), holds: (event) => byEvent.every(({ holds }) => holds(event)) }
        : byEvent[0],
    narrow(block, given) {
      let rows = keepTimesWithin(block, given, [since, before]);
      if (hasType || kinds) rows = keepByKeys(block, STREAM_KEYS, rows, isListed);
      for (const { narrow } of predicates) if (narrow && rows.length > 0) rows = narrow(block, rows);
      return rows;
    },
    admits: (stream) => isListed(stream) && predicates.every((predicate) => predicate.admits?.(stream) !== false),
    matches(event) {
      if (event.timestamp < since || event.timestamp > before || !isListed(event)) return false;
      for (const predicate of predicates) if (!predicate.holds(event)) return false;
      return true;
    },
    mayMatch: (digest) => predicates.every((predicate) => predicate.mayHold?.(digest) !== false),
    passesOver: (event) => skipImported && event.imported === true,
  };
}

export function select(filter: Filter, ...extra: Condition[]): Selection {
  return compileFilter(parseFilter(filter, extra));
}

/** The rows that the selection does not pass over. */
export const withoutSkipped = ({ parsed }: Selection, block: Columns, rows: Rows): Rows =>
  parsed.skipImported ? block.envelope('imported').keep(rows, (imported) => !imported) : rows;
