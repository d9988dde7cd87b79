import { AfterlogError, quote } from '../common/errors.js';
import type { RecordedEvent } from '../events/event.js';
import type { Digest, Values } from './digest.js';
import { dataPath, holdsText } from './paths.js';

export interface Condition {
  /** The keys of `data` that `holds` reads, or undefined for any. */
  fields?: string[];
  holds(event: RecordedEvent): boolean;
  /** False only if it holds for none of the events. */
  mayHold?(digest: Digest): boolean;
}

type Scalar = string | number;

const COMPARISONS = new Map<string, (stored: Scalar, given: Scalar) => boolean>([
  ['=', (stored, given) => stored === given],
  ['==', (stored, given) => stored === given],
  ['!=', (stored, given) => stored !== given],
  ['>', (stored, given) => stored > given],
  ['>=', (stored, given) => stored >= given],
  ['<', (stored, given) => stored < given],
  ['<=', (stored, given) => stored <= given],
]);

function comparer(operator: string, text: string): (stored: unknown) => boolean {
  const lowered = text.toLowerCase();
  const compare = COMPARISONS.get(operator);
  if (!compare) return (stored) => holdsText(typeof stored === 'object' ? stored : String(stored), lowered);
  const number = text === '' ? Number.NaN : Number(text);
  return (stored) => {
    if (typeof stored === 'number') return compare(stored, number);
    if (typeof stored === 'string') return compare(stored, text);
    // Booleans, nulls, lists and objects have no order.
    if (operator.startsWith('<') || operator.startsWith('>')) return false;
    return compare(JSON.stringify(stored), typeof stored === 'boolean' ? lowered : text);
  };
}

/** Compiles a comparison such as `amount > 50000`. An event that lacks the field meets no comparison. */
export function parseWhere(comparison: string): Condition {
  const [, left = '', operator, right = ''] = /^([^=!<>~]+)(==|!=|>=|<=|[=<>~])(.*)$/s.exec(comparison) ?? [];
  const operand = right.trim();
  if (!operator || left.trim() === '' || operand === '' || /^[=<>~]/.test(right)) {
    throw new AfterlogError(
      'invalid_argument',
      `Cannot read the comparison ${quote(comparison)}. Write a field, one of = != > >= < <= ~ and a value, as in "amount > 50000".`,
    );
  }
  const path = dataPath(left.trim());
  const text = operand.replace(/^(["'])(.*)\1$/s, '$2');
  const accepts = comparer(operator, text);
  const telling = ({ numbers, extremes }: Values) => {
    if (operator === '~') return [...numbers];
    return operator.startsWith('=') ? [Number(text)].filter((number) => numbers.has(number)) : extremes;
  };
  return {
    fields: path.fields,
    holds(event) {
      const stored = path.read(event);
      return stored !== undefined && accepts(stored);
    },
    mayHold(digest) {
      const values = digest.valuesAt?.(left, path);
      return !values || telling(values).some(accepts) || [...values.others].some(accepts);
    },
  };
}
