import type { RecordedEvent } from '../events/event.js';
import { formatWhere } from './comparisons.js';
import type { Condition } from './conditions.js';
import { compileFilter, type ParsedFilter, type Selection } from './filter.js';

/** One requirement of a filter, to say which of them an event, or every event, fails. */
export interface FilterPart {
  /** The argument that it came from. */
  key: string;
  /** Its value, much as the caller wrote it. */
  value: unknown;
  requires: Partial<ParsedFilter>;
}

function argumentOf(condition: Condition): [key: string, value: unknown] | undefined {
  switch (condition.op) {
    case 'compare':
      return ['where', formatWhere(condition)];
    case 'contains':
      return [condition.argument ?? 'contains', condition.text];
    case 'subject':
      return [condition.argument ?? 'subject', condition.subjects[0]];
    case 'source':
      return ['sources', condition.sources];
    case 'chatType':
      return ['chatType', condition.name];
    case 'minLevel':
      return ['minLevel', condition.level];
    default:
      return undefined;
  }
}

/** The broadest part comes first. Conditions that no caller wrote, such as the privacy rule, are not parts. */
export function partsOf({ types, kinds, since, before, conditions }: ParsedFilter): FilterPart[] {
  const parts: FilterPart[] = [];
  if (types) parts.push({ key: 'types', value: types, requires: { types } });
  if (kinds) parts.push({ key: 'kinds', value: kinds, requires: { kinds } });
  if (since > -Infinity) parts.push({ key: 'since', value: since, requires: { since } });
  if (before < Infinity) parts.push({ key: 'before', value: before, requires: { before } });
  for (const condition of conditions) {
    const [key, value] = argumentOf(condition) ?? [];
    if (key) parts.push({ key, value, requires: { conditions: [condition] } });
  }
  return parts;
}

/** Selects the events that meet all of the parts, and any further conditions. */
export function selectParts(parts: FilterPart[], ...extra: Condition[]): Selection {
  let parsed: ParsedFilter = { since: -Infinity, before: Infinity, conditions: extra, skipImported: false };
  for (const { requires } of parts) {
    parsed = { ...parsed, ...requires, conditions: [...parsed.conditions, ...(requires.conditions ?? [])] };
  }
  return compileFilter(parsed);
}

export function firstUnmet(parts: FilterPart[], event: RecordedEvent): FilterPart | undefined {
  return parts.find((part) => !selectParts([part]).matches(event));
}
