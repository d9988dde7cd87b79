import { foldCase, normalForms } from '../common/text.js';
import { CHANNEL_FIELDS } from '../events/channels.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import { namedChatType } from '../events/games/ffxiv-chat.js';
import { LEVEL_FIELDS, levelOf, severityOf } from '../events/levels.js';
import { hides, hidesType } from '../events/privacy.js';
import { type ColumnKeys, type Columns, type EnvelopeKey, NO_ROWS, type NumberRange, type Rows } from './columns.js';
import { type Comparison, listedValues, valueTest } from './comparisons.js';
import type { Condition } from './conditions.js';
import type { Digest, DistinctValues } from './digest.js';
import { dataPath, someText } from './paths.js';
import { keepByKeys, placeOfId, union } from './rows.js';
import { CHAT_TYPE_FIELDS, chatTypeOf, textAt } from './text-fields.js';

/** A compiled condition. */
export interface Predicate {
  /** The keys of `data` that `holds` reads, or undefined if it may read any. */
  fields?: string[];
  holds(event: RecordedEvent): boolean;
  /** The only ids for which it can hold, ascending. */
  ids?: number[];
  /** The rows for which it holds. Without this, a scan makes an event of each row and asks `holds`. */
  narrow?(block: Columns, rows: Rows): Rows;
  /** Returns false only if the condition holds for none of the events that the digest describes. */
  mayHold?(digest: Digest): boolean;
  /** Returns false only if the condition holds for no event of this kind and type. */
  admits?(stream: { kind: Kind; type: string }): boolean;
}

/** For a test that reads only these keys, whose values mostly repeat. */
function onKeys(keys: ColumnKeys, holds: Predicate['holds']): Predicate {
  return { fields: [...keys.fields], holds, narrow: (block, rows) => keepByKeys(block, keys, rows, holds) };
}

function onEnvelope(key: EnvelopeKey, accepts: (value: unknown) => boolean): Predicate {
  const narrow: Predicate['narrow'] = (block, rows) => block.envelope(key).keep(rows, accepts);
  return { fields: [], holds: (event) => accepts(event[key]), narrow };
}

function rulesOut({ operator, operand }: Comparison, range: NumberRange, accepts: (value: unknown) => boolean) {
  if (operator === '=') return !(Number(operand) >= range[0] && Number(operand) <= range[1]);
  return /^[<>]/.test(operator) && !range.some(accepts);
}

/** The fewest numbers to test in order to learn whether any of them passes the comparison. */
function numbersToTest({ operator, operand }: Comparison, { numbers, extremes }: DistinctValues): number[] {
  if (operator === '~' || operator === '!~' || operator === 'not in') return [...numbers];
  if (operator !== '=' && operator !== 'in') return extremes;
  return (operator === 'in' ? listedValues(operand) : [operand]).map(Number).filter((number) => numbers.has(number));
}

function compileComparison(comparison: Comparison): Predicate {
  const path = dataPath(comparison.path);
  const accepts = valueTest(comparison);
  const { operator } = comparison;
  const passes = (stored: unknown) => (stored === undefined ? operator === 'missing' : accepts(stored));
  const narrow: Predicate['narrow'] = (block, rows) => {
    const range = path.fields.length === 1 && block.rangeOf(comparison.path);
    return range && rulesOut(comparison, range, accepts) ? NO_ROWS : path.column(block).keep(rows, passes);
  };
  return {
    fields: path.fields,
    holds: (event) => passes(path.read(event)),
    // A pattern may be slow, so it is left to the part of a scan that pauses.
    narrow: operator === 'matches' ? undefined : narrow,
    mayHold(digest) {
      if (operator === 'missing' || operator === 'matches') return true;
      const values = digest.valuesAt?.(comparison.path, path);
      return !values || numbersToTest(comparison, values).some(accepts) || [...values.others].some(accepts);
    },
  };
}

function compileContains(needle: string, fields?: string[]): Predicate {
  const hasNeedle = (text: string) => foldCase(text).includes(needle);
  // No digest test here: `textAt` also searches numbers and nested keys, which a digest's text leaves out.
  if (fields) return { fields, holds: (event) => fields.some((key) => hasNeedle(textAt(event, key))) };
  const hasText = (value: unknown) => someText(value, hasNeedle);
  return {
    holds: (event) => hasText(event.data) || hasText(event.subject),
    narrow: (block, rows) => union(block.columnsWithText(needle).map((column) => column.keep(rows, hasText))),
    mayHold: (digest) => digest.hasText(needle),
  };
}

export function compileCondition(condition: Condition): Predicate {
  switch (condition.op) {
    case 'compare':
      return compileComparison(condition);
    case 'contains':
      return compileContains(foldCase(condition.text), condition.fields);
    case 'subject': {
      const { orMissing = false } = condition;
      const subjects = condition.subjects.flatMap(normalForms);
      return {
        ...onEnvelope('subject', (subject) => (typeof subject === 'string' ? subjects.includes(subject) : orMissing)),
        mayHold: (digest) => orMissing || subjects.some((subject) => digest.hasSubject(subject)),
      };
    }
    case 'source': {
      const spellings = condition.sources.flatMap(normalForms);
      const sources = new Set<unknown>(spellings);
      return {
        ...onEnvelope('source', (source) => sources.has(source)),
        mayHold: (digest) => spellings.some((source) => digest.hasSource(source)),
      };
    }
    case 'id': {
      const ids = new Set(condition.ids);
      const sorted = [...ids].sort((a, b) => a - b);
      const narrow: Predicate['narrow'] = (block, rows) => {
        const [first, last] = block.idRange;
        const within = sorted.filter((id) => id >= first && id <= last);
        const found = within.map((id) => rows[placeOfId(block.ids, rows, id)] ?? -1);
        return new Uint32Array(found.filter((row, index) => block.ids[row] === within[index]));
      };
      return { fields: [], holds: ({ id }) => ids.has(id), narrow, ids: sorted };
    }
    case 'chatType': {
      const wanted = namedChatType(condition.name).toLowerCase();
      const isWanted = (name: string) => namedChatType(name).toLowerCase() === wanted;
      return onKeys(
        { envelope: [], fields: CHAT_TYPE_FIELDS },
        (event) => isWanted(chatTypeOf(event)) || isWanted(textAt(event, 'channel')),
      );
    }
    case 'minLevel': {
      const lowest = severityOf(condition.level);
      const keys = { envelope: ['kind'], fields: LEVEL_FIELDS } as const;
      return onKeys(keys, (event) => severityOf(levelOf(event) ?? condition.assumed) >= lowest);
    }
    case 'visible':
      return {
        ...onKeys({ envelope: ['kind', 'type'], fields: CHANNEL_FIELDS }, (event) => !hides(condition.rule, event)),
        admits: (stream) => !hidesType(condition.rule, stream),
      };
    default:
      return condition;
  }
}
