import { foldCase, normalForms } from '../common/text.js';
import { CHANNEL_FIELDS } from '../events/channels.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import { severityOf } from '../events/levels.js';
import { hides, hidesType } from '../events/privacy.js';
import { type Comparison, listedValues, valueTest } from './comparisons.js';
import type { Condition } from './conditions.js';
import type { Digest, DistinctValues } from './digest.js';
import { dataPath, someText } from './paths.js';
import { CHAT_TYPE_FIELDS, chatTypeOf, LEVEL_FIELDS, levelOf, textAt } from './text-fields.js';

/** A compiled condition. */
export interface Predicate {
  /** The keys of `data` that `holds` reads, or undefined if it may read any. */
  fields?: string[];
  holds(event: RecordedEvent): boolean;
  /** Returns false only if the condition holds for none of the events that the digest describes. */
  mayHold?(digest: Digest): boolean;
  /** Returns false only if the condition holds for no event of this kind and type. */
  admits?(stream: { kind: Kind; type: string }): boolean;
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
  return {
    fields: path.fields,
    holds(event) {
      const stored = path.read(event);
      return stored === undefined ? operator === 'missing' : accepts(stored);
    },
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
  return {
    holds: (event) => someText(event.data, hasNeedle) || someText(event.subject, hasNeedle),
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
        fields: [],
        holds: ({ subject }) => (typeof subject === 'string' ? subjects.includes(subject) : orMissing),
        mayHold: (digest) => orMissing || subjects.some((subject) => digest.hasSubject(subject)),
      };
    }
    case 'source': {
      const spellings = condition.sources.flatMap(normalForms);
      const sources = new Set(spellings);
      return {
        fields: [],
        holds: ({ source }) => sources.has(source),
        mayHold: (digest) => spellings.some((source) => digest.hasSource(source)),
      };
    }
    case 'id': {
      const ids = new Set(condition.ids);
      return { fields: [], holds: ({ id }) => ids.has(id) };
    }
    case 'chatType': {
      const isWanted = (name: string) => name.toLowerCase() === condition.name;
      return {
        fields: CHAT_TYPE_FIELDS,
        holds: (event) => isWanted(chatTypeOf(event)) || isWanted(textAt(event, 'channel')),
      };
    }
    case 'minLevel': {
      const lowest = severityOf(condition.level);
      return { fields: LEVEL_FIELDS, holds: (event) => severityOf(levelOf(event) ?? condition.assumed) >= lowest };
    }
    case 'visible':
      return {
        fields: CHANNEL_FIELDS,
        holds: (event) => !hides(condition.rule, event),
        admits: (stream) => !hidesType(condition.rule, stream),
      };
    default:
      return condition;
  }
}
