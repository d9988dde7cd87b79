import { AfterlogError, quote } from '../common/errors.js';
import { isLargeInteger } from '../common/json.js';
import { compilePattern, type Pattern } from '../common/pattern.js';
import { foldCase, normalised } from '../common/text.js';
import { someText } from './paths.js';

// The entries of `where`: how they are written, and which stored values pass them.

const SYMBOLS = ['=', '!=', '>', '>=', '<', '<=', '~', '!~'] as const;
const OPERATORS = [...SYMBOLS, 'in', 'not in', 'matches', 'exists', 'missing'] as const;
export type Operator = (typeof OPERATORS)[number];

/** An event that lacks the field fails every comparison but `missing`, including `!=`, `!~` and `not in`. */
export interface Comparison {
  op: 'compare';
  path: string;
  operator: Operator;
  /** A value without its quotes, a list as it was written, or a pattern. Empty for `exists` and `missing`. */
  operand: string;
}

/**
 * Each captures a path, an operator and an operand, and the first that fits is used. A field's name may hold spaces and
 * these words, so `logged in = true`, `time in ms > 5` and `total matches > 5` must be left to the last.
 */
const FORMS = [
  /^([^=!<>~]+?)\s(matches)\s(?!\s*(?:!?[=~]|[<>]=?[\s\d-]))(.*)$/is,
  /^([^=!<>~]+?)\s(not\s+in|in)\s*(\(.*\)|\[.*\]|\s[^=<>~]*)$/is,
  /^([^=!<>~]+)\s(exists|missing)()$/i,
  /^([^=!<>~]+)(==|!=|!~|>=|<=|[=<>~])(?![=<>~])(.*)$/s,
];

const unquoted = (text: string) => text.replace(/^(["'])(.*)\1$/s, '$2');

/** Reads `(a, b)`, `["a", "b"]` or `a, b`. */
export function listedValues(list: string): string[] {
  const items = list.replace(/^\((.*)\)$|^\[(.*)\]$/s, '$1$2').match(/\s*(?:".*?"|'.*?')\s*(?=,|$)|[^,]+/gs) ?? [];
  return items.flatMap((item) => (item.trim() ? [unquoted(item.trim())] : []));
}

function operandOf(operator: Operator, text: string): string | undefined {
  if (operator === 'exists' || operator === 'missing') return '';
  if (operator === 'in' || operator === 'not in') return listedValues(text).length > 0 ? text : undefined;
  const [, slashed, ignoreCase] = (operator === 'matches' && /^\/(.+)\/(i?)$/s.exec(text)) || [];
  if (slashed) return ignoreCase ? `(?i)${slashed}` : slashed;
  return text === '' ? undefined : unquoted(text);
}

/** Parses a comparison such as `amount > 50000`. */
export function parseWhere(comparison: string): Comparison {
  const text = comparison.trim();
  const [, path = '', written = '', right = ''] = FORMS.find((form) => form.test(text))?.exec(text) ?? [];
  const spelling = written.toLowerCase().replace(/\s+/, ' ').replace('==', '=');
  const operator = OPERATORS.find((candidate) => candidate === spelling);
  const operand = operator && operandOf(operator, right.trim());
  // Read as the name of a field, `a is` or `a exists and b` would be missing from every event.
  const isProse = /[a-z]/.test(spelling) && /\s(not|is)$|\s(and|or)\s/i.test(path);
  if (!operator || operand === undefined || isProse) {
    throw new AfterlogError(
      'invalid_argument',
      `Cannot read the comparison ${quote(comparison)}. Write a field, one of ${SYMBOLS.join(' ')} and a value, as in "amount > 50000"; or "f in (a, b)", "f not in (a, b)", "f matches ^regex", "f exists" or "f missing".`,
    );
  }
  return { op: 'compare', path: path.trim(), operator, operand };
}

export const formatWhere = ({ path, operator, operand }: Omit<Comparison, 'op'>) =>
  `${path} ${operator} ${operand}`.trim();

const patterns = new WeakMap<Comparison, Pattern>();

/** The operand of `matches`. It is compiled once, though a wait compiles its filter again for every page. */
export function patternOf(comparison: Comparison): Pattern {
  const pattern = patterns.get(comparison) ?? compilePattern(normalised(comparison.operand));
  patterns.set(comparison, pattern);
  return pattern;
}

type ValueTest = (stored: unknown) => boolean;
type Scalar = string | number | bigint;

const COMPARERS = {
  '=': (stored, given) => stored === given,
  '!=': (stored, given) => stored !== given,
  '>': (stored, given) => stored > given,
  '>=': (stored, given) => stored >= given,
  '<': (stored, given) => stored < given,
  '<=': (stored, given) => stored <= given,
} satisfies Record<string, (stored: Scalar, given: Scalar) => boolean>;

/** The type of the stored value decides how the operand is read. */
function scalarTest(operator: keyof typeof COMPARERS, operand: string): ValueTest {
  const compare = COMPARERS[operator];
  const [text, lowered] = [normalised(operand), operand.toLowerCase()];
  const number = operand === '' ? Number.NaN : Number(operand);
  const isOrdering = operator !== '=' && operator !== '!=';
  const exactNumber = isLargeInteger(operand) ? BigInt(operand) : number;
  return (stored) => {
    if (typeof stored === 'number') return compare(stored, number);
    if (isOrdering && !Number.isNaN(number) && isLargeInteger(stored)) return compare(BigInt(stored), exactNumber);
    if (typeof stored === 'string') return compare(normalised(stored), text);
    // Booleans, nulls, lists and objects have no order.
    if (isOrdering) return false;
    return compare(normalised(JSON.stringify(stored)), typeof stored === 'boolean' ? lowered : text);
  };
}

/** Tests a number or boolean as text, and a list or object by any string inside it. */
export function textTest(test: (text: string) => boolean): ValueTest {
  return (stored) => someText(typeof stored === 'object' ? stored : String(stored), test);
}

/** The test for the value of a field that is present. */
export function valueTest(comparison: Comparison): ValueTest {
  const { operator, operand } = comparison;
  switch (operator) {
    case 'exists':
    case 'missing':
      return () => operator === 'exists';
    case '~':
    case '!~': {
      const needle = foldCase(operand);
      const contains = textTest((text) => foldCase(text).includes(needle));
      return operator === '~' ? contains : (stored) => !contains(stored);
    }
    case 'in':
    case 'not in': {
      const tests = listedValues(operand).map((value) => scalarTest('=', value));
      return (stored) => tests.some((test) => test(stored)) === (operator === 'in');
    }
    case 'matches': {
      const pattern = patternOf(comparison);
      return textTest((text) => pattern.exec(normalised(text)) !== null);
    }
    default:
      return scalarTest(operator, operand);
  }
}
