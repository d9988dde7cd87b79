import { subjectsOf } from '../events/actor-ids.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import type { Digest } from './digest.js';
import { holdsText } from './paths.js';
import { type Condition, parseWhere } from './where.js';

/** The one filter that serves every reader. All of its parts must hold. */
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
  /** False passes over imported events, unless `sources` names them. */
  includeImported?: boolean;
}

/** A compiled filter, in the parts that let a reader skip whole chunks and columns. */
export interface Selection {
  readonly types?: readonly string[];
  readonly since: number;
  readonly before: number;
  /** The keys of `data` that `matches` reads, or undefined for any. */
  readonly fields?: readonly string[];
  admits(stream: { kind: Kind; type: string }): boolean;
  matches(event: RecordedEvent): boolean;
  /** False only if none of the events matches. */
  mayMatch(digest: Digest): boolean;
  /** True for a match that is left out, and counted, because it was imported. */
  passesOver(event: RecordedEvent): boolean;
}

const setOf = <T>(values?: T[]) => (values?.length ? new Set(values) : undefined);

function containing(text: string): Condition {
  const needle = text.toLowerCase();
  return {
    holds: (event) => holdsText(event.data, needle) || holdsText(event.subject, needle),
    mayHold: (digest) => digest.hasText(needle),
  };
}

function about(subject: string): Condition {
  const subjects = subjectsOf(subject);
  return {
    fields: [],
    holds: (event) => typeof event.subject === 'string' && subjects.includes(event.subject),
    mayHold: (digest) => subjects.some((each) => digest.hasSubject(each)),
  };
}

function from(sources: Set<string>): Condition {
  return {
    fields: [],
    holds: (event) => sources.has(event.source),
    mayHold: (digest) => [...sources].some((source) => digest.hasSource(source)),
  };
}

export function select(filter: Filter, ...extra: Condition[]): Selection {
  const { since = Number.NEGATIVE_INFINITY, before = Number.POSITIVE_INFINITY } = filter;
  const [types, kinds, sources] = [setOf(filter.types), setOf(filter.kinds), setOf(filter.sources)];
  // The cheapest first.
  const conditions = [
    ...(filter.subject === undefined ? [] : [about(filter.subject)]),
    ...(sources ? [from(sources)] : []),
    ...(filter.where ?? []).map(parseWhere),
    ...extra,
    ...(filter.contains ? [containing(filter.contains)] : []),
  ];
  const liveOnly = filter.includeImported === false && !sources;

  const admits: Selection['admits'] = ({ kind, type }) => (!types || types.has(type)) && (!kinds || kinds.has(kind));
  return {
    types: types && [...types],
    since,
    before,
    fields: conditions.every(({ fields }) => fields) ? conditions.flatMap(({ fields }) => fields ?? []) : undefined,
    admits,
    matches(event) {
      if (event.timestamp < since || event.timestamp > before || !admits(event)) return false;
      for (const condition of conditions) if (!condition.holds(event)) return false;
      return true;
    },
    mayMatch: (digest) => conditions.every((condition) => condition.mayHold?.(digest) !== false),
    passesOver: (event) => liveOnly && event.imported === true,
  };
}
