import { subjectsOf } from '../events/actor-ids.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import { type Condition, parseWhere } from './conditions.js';
import type { Digest } from './digest.js';
import { compileCondition } from './predicates.js';

/** A filter as callers write it and as it is saved. An event must meet every key that is given. */
export interface Filter {
  types?: string[];
  kinds?: Kind[];
  sources?: string[];
  subject?: string;
  contains?: string;
  /** Unix ms, inclusive. */
  since?: number;
  /** Unix ms, inclusive. */
  before?: number;
  where?: string[];
  /** False skips imported events, unless `sources` is given. */
  includeImported?: boolean;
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
}

/** A compiled filter. Besides `matches`, it has the coarser tests that let a scan skip whole chunks and columns. */
export interface Selection extends Pick<ParsedFilter, 'types' | 'since' | 'before'> {
  readonly parsed: ParsedFilter;
  /** The keys of `data` that `matches` reads, or undefined if it may read any. */
  readonly fields?: readonly string[];
  /** Whether events of this kind and type can match. */
  admits(stream: { kind: Kind; type: string }): boolean;
  matches(event: RecordedEvent): boolean;
  /** Returns false only if none of the events that the digest describes matches. */
  mayMatch(digest: Digest): boolean;
  /** Whether a matching event is to be skipped, and counted in `skippedImported`, because it was imported. */
  passesOver(event: RecordedEvent): boolean;
}

const distinct = <Value>(values?: Value[]) => (values?.length ? [...new Set(values)] : undefined);

/** Throws `invalid_argument` if a comparison is malformed. `extra` holds a tool's own conditions. */
export function parseFilter(filter: Filter, extra: Condition[] = []): ParsedFilter {
  const { subject, contains, where, since = -Infinity, before = Infinity } = filter;
  const sources = distinct(filter.sources);
  const conditions: Condition[] = [];
  if (subject !== undefined) conditions.push({ op: 'subject', subjects: subjectsOf(subject) });
  if (sources) conditions.push({ op: 'source', sources });
  conditions.push(...(where ?? []).map(parseWhere), ...extra);
  if (contains) conditions.push({ op: 'contains', text: contains });
  const skipImported = filter.includeImported === false && !sources;
  return { types: distinct(filter.types), kinds: distinct(filter.kinds), since, before, conditions, skipImported };
}

export function compileFilter(parsed: ParsedFilter): Selection {
  const { since, before, skipImported } = parsed;
  const [types, kinds] = [parsed.types && new Set(parsed.types), parsed.kinds && new Set(parsed.kinds)];
  const predicates = parsed.conditions.map(compileCondition);
  const isListed: Selection['admits'] = ({ kind, type }) => (!types || types.has(type)) && (!kinds || kinds.has(kind));
  return {
    parsed,
    types: parsed.types,
    since,
    before,
    fields: predicates.every(({ fields }) => fields) ? predicates.flatMap(({ fields }) => fields ?? []) : undefined,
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
