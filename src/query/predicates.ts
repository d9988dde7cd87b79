import { isLargeInteger } from '../common/json.js';
import { CHANNEL_FIELDS } from '../events/channels.js';
import type { Kind, RecordedEvent } from '../events/event.js';
import { hides, hidesType } from '../events/privacy.js';
import type { Comparison, Condition, Operator } from './conditions.js';
import type { Digest, DistinctValues } from './digest.js';
import { dataPath, holdsText } from './paths.js';
import { CHAT_TYPE_FIELDS, chatTypeOf, LEVELS, levelOf, textAt } from './text-fields.js';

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

type Scalar = string | number | bigint;

const COMPARERS: Record<Exclude<Operator, '~'>, (stored: Scalar, given: Scalar) => boolean> = {
  '=': (stored, given) => stored === given,
  '!=': (stored, given) => stored !== given,
  '>': (stored, given) => stored > given,
  '>=': (stored, given) => stored >= given,
  '<': (stored, given) => stored < given,
  '<=': (stored, given) => stored <= given,
};

function valueTest({ operator, operand }: Comparison): (stored: unknown) => boolean {
  const lowered = operand.toLowerCase();
  if (operator === '~') return (stored) => holdsText(typeof stored === 'object' ? stored : String(stored), lowered);
  const compare = COMPARERS[operator];
  const number = operand === '' ? Number.NaN : Number(operand);
  const isOrdering = operator !== '=' && operator !== '!=';
  const exactNumber = isLargeInteger(operand) ? BigInt(operand) : number;
  return (stored) => {
    if (typeof stored === 'number') return compare(stored, number);
    if (isOrdering && !Number.isNaN(number) && isLargeInteger(stored)) return compare(BigInt(stored), exactNumber);
    if (typeof stored === 'string') return compare(stored, operand);
    // Booleans, nulls, lists and objects have no order.
    if (isOrdering) return false;
    return compare(JSON.stringify(stored), typeof stored === 'boolean' ? lowered : operand);
  };
}

/** The fewest numbers to test in order to learn whether any of them passes the comparison. */
function numbersToTest({ operator, operand }: Comparison, { numbers, extremes }: DistinctValues): number[] {
  if (operator === '~') return [...numbers];
  return operator === '=' ? [Number(operand)].filter((number) => numbers.has(number)) : extremes;
}

function compileComparison(comparison: Comparison): Predicate {
  const path = dataPath(comparison.path);
  const accepts = valueTest(comparison);
  return {
    fields: path.fields,
    holds(event) {
      const stored = path.read(event);
      return stored !== undefined && accepts(stored);
    },
    mayHold(digest) {
      const values = digest.valuesAt?.(comparison.path, path);
      return !values || numbersToTest(comparison, values).some(accepts) || [...values.others].some(accepts);
    },
  };
}

function compileContains(needle: string, fields?: string[]): Predicate {
  // No digest test here: `textAt` also searches numbers and nested keys, which a digest's text leaves out.
  if (fields)
    return { fields, holds: (event) => fields.some((key) => textAt(event, key).toLowerCase().includes(needle)) };
  return {
    holds: (event) => holdsText(event.data, needle) || holdsText(event.subject, needle),
    mayHold: (digest) => digest.hasText(needle),
  };
}

export function compileCondition(condition: Condition): Predicate {
  switch (condition.op) {
    case 'compare':
      return compileComparison(condition);
    case 'contains':
      return compileContains(condition.text.toLowerCase(), condition.fields);
    case 'subject': {
      const { subjects, orMissing = false } = condition;
      return {
        fields: [],
        holds: ({ subject }) => (typeof subject === 'string' ? subjects.includes(subject) : orMissing),
        mayHold: (digest) => orMissing || subjects.some((subject) => digest.hasSubject(subject)),
      };
    }
    case 'source': {
      const sources = new Set(condition.sources);
      return {
        fields: [],
        holds: ({ source }) => sources.has(source),
        mayHold: (digest) => condition.sources.some((source) => digest.hasSource(source)),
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
      const lowest = LEVELS.indexOf(condition.level);
      return { fields: ['level'], holds: (event) => LEVELS.indexOf(levelOf(event)) >= lowest };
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
