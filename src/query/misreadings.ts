import { quote } from '../common/errors.js';
import { joinedAdvice, levelNamed, levelOrderAdvice, respelt, storedSpellings } from './advice.js';
import { type Comparison, listedValues, parseWhere } from './comparisons.js';

// Entries of `where` that match events, but probably not the ones that their writer meant.

export interface Misreading {
  /** The entry, as it was written. */
  text: string;
  comparison: Comparison;
  /** Whether it can match events that were meant to be left out. */
  matchesTooMuch: boolean;
  /** Whether `explain` needs the values that are stored at the comparison's path. */
  needsValues: boolean;
  /** Undefined if the stored values show that it means what it says. */
  explain(stored: unknown[]): string | undefined;
}

const SECOND_COMPARISON = /\s(and|or|&&|\|\|)\s.*([=<>~]|\s(in\s*[([]|matches\s|(exists|missing)$))/i;
/** Quotes around a whole operand or each of its values show that the text inside is meant as it stands. */
const QUOTED = /(?<=[=<>~([,]\s*)("[^"]*"|'[^']*')/g;

const valuesOf = ({ operator, operand }: Comparison) => (operator.endsWith('in') ? listedValues(operand) : [operand]);

function otherSpellings(comparison: Comparison, stored: unknown[]): string | undefined {
  const given = valuesOf(comparison);
  const spellings = given.flatMap((value) => storedSpellings(value, comparison.path, stored));
  if (spellings.every((spelling) => given.includes(spelling))) return undefined;
  return `Levels are stored in other spellings too: write ${quote(respelt(comparison, given, stored))}, or use minLevel.`;
}

/** Throws `invalid_argument` if the entry cannot be read at all. */
export function possibleMisreading(text: string): Misreading | undefined {
  const comparison = parseWhere(text);
  const { path, operator } = comparison;
  const entry = { text, comparison, matchesTooMuch: /^(!|not|<|>)/.test(operator), needsValues: false };
  // Under any other operator, an operand that runs on matches nothing, and the empty result says why.
  if (entry.matchesTooMuch && SECOND_COMPARISON.test(text.trim().replace(QUOTED, '""')))
    return { ...entry, explain: () => joinedAdvice(comparison, []) };
  if (levelOrderAdvice(comparison)) return { ...entry, explain: () => levelOrderAdvice(comparison) };
  if (/^(!?=|(not )?in)$/.test(operator) && valuesOf(comparison).some((value) => levelNamed(path, value)))
    return { ...entry, needsValues: true, explain: (stored) => otherSpellings(comparison, stored) };
  return undefined;
}
