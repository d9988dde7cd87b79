import { distance } from 'fastest-levenshtein';
import { quote } from '../common/errors.js';
import { foldCase } from '../common/text.js';
import { isData, type RecordedEvent } from '../events/event.js';
import { LEVELS, levelOf, parseLevel } from '../events/levels.js';
import { type Comparison, formatWhere, listedValues } from './comparisons.js';
import type { Condition } from './conditions.js';
import { dataPath } from './paths.js';
import { chatTypeOf } from './text-fields.js';

// What to write instead of a condition that nothing meets, judged from a sample of the events that it was tried on.

const VALUES_SHOWN = 8;
const VALUE_LENGTH = 40;
const PATH_DEPTH = 3;
const MAX_PATHS = 1000;

/** The argument that selects by each key of an event outside `data`. */
const ENVELOPE_ARGUMENTS = new Map([
  ['type', 'types'],
  ['kind', 'kinds'],
  ['source', 'sources'],
  ['subject', 'subject'],
  ['timestamp', 'since and before'],
  ['id', 'afterId'],
]);

/** The name that `given` is most likely a slip for, if any. */
export function closest(given: string, names: Iterable<string>): string | undefined {
  const wanted = foldCase(given.trim());
  let best = { name: '', edits: Math.min(3, Math.floor((wanted.length + 1) / 3)) + 1 };
  for (const name of names) {
    if (Math.abs(name.length - wanted.length) >= best.edits) continue;
    const edits = distance(wanted, foldCase(name));
    if (edits < best.edits && name !== given) best = { name, edits };
  }
  return best.name || undefined;
}

/** Lists the first few distinct values under a label, or is empty if there are none. */
export function examples(label: string, values: unknown[]): string {
  const distinct = [...new Set(values)].filter((value) => value !== undefined && value !== '');
  const clip = (value: unknown) =>
    typeof value === 'string' && value.length > VALUE_LENGTH ? `${value.slice(0, VALUE_LENGTH)}…` : value;
  const shown = new Set(distinct.slice(0, VALUES_SHOWN).map((value) => quote(clip(value))));
  return shown.size > 0 ? `${label} include ${[...shown].join(', ')}.` : '';
}

function nameAdvice(label: string, given: string[], seen: (string | null | undefined)[]): string {
  const names = new Set(seen.filter((name) => typeof name === 'string'));
  const meant = given.map((name) => closest(name, names)).find(Boolean);
  return meant ? `Write ${quote(meant)}.` : examples(label, [...names]);
}

function addPaths(value: unknown, prefix: string, depth: number, paths: Set<string>): void {
  if (!isData(value) || depth === 0 || paths.size > MAX_PATHS) return;
  for (const key of Object.keys(value)) paths.add(prefix + key);
  for (const [key, inner] of Object.entries(value)) addPaths(inner, `${prefix}${key}.`, depth - 1, paths);
}

function envelopeAdvice({ path, operator, operand }: Comparison): string | undefined {
  const argument = ENVELOPE_ARGUMENTS.get(path);
  if (!argument) return undefined;
  const values = operator === 'in' ? listedValues(operand) : operator === '=' && [operand];
  const isList = ['type', 'kind', 'source'].includes(path);
  const example = values && isList ? `: ${JSON.stringify(values.slice(0, VALUES_SHOWN))}` : '';
  return `where reads only data: use ${argument}${example}.`;
}

/** For a comparison on a field that none of the events has. */
export function missingFieldAdvice(comparison: Comparison, sample: RecordedEvent[]): string {
  const paths = new Set<string>();
  for (const { data } of sample) addPaths(data, '', PATH_DEPTH, paths);
  const given = comparison.path.replace(/^data\./, '');
  const meant = [...paths].find((path) => path.endsWith(`.${given}`)) ?? closest(given, paths);
  const fix = meant ? `Write ${quote(formatWhere({ ...comparison, path: meant }))}.` : examples('Fields', [...paths]);
  return `None has a field ${quote(comparison.path)}. ${envelopeAdvice(comparison) ?? fix}`;
}

/** The level that a word names. A number does not count here, since it may be a character's level. */
export const levelNamed = (path: string, word: string) =>
  /^(data\.)?level$/.test(path) && Number.isNaN(Number(word)) ? parseLevel(word) : undefined;

/** The stored texts that differ from `given` at most by case or by the spelling of a level. */
export function storedSpellings(given: string, path: string, stored: unknown[]): string[] {
  const level = levelNamed(path, given);
  return stored
    .filter((value) => typeof value === 'string')
    .filter((value) => foldCase(value) === foldCase(given) || (level && levelNamed(path, value) === level));
}

/** A test of equality or inequality that names every stored spelling of the given values. */
export function respelt({ path, operator }: Comparison, given: string[], stored: unknown[]): string {
  const spellings = given.map((value) => storedSpellings(value, path, stored));
  const values = [...new Set(spellings.flatMap((found, index) => (found.length > 0 ? found : (given[index] ?? []))))];
  const listing = operator === '=' || operator === 'in' ? 'in' : 'not in';
  return operator === listing || values.length > 1
    ? formatWhere({ path, operator: listing, operand: `(${values.join(', ')})` })
    : formatWhere({ path, operator, operand: values.join() });
}

/** For `level >= error`. */
export function levelOrderAdvice({ path, operator, operand }: Comparison): string | undefined {
  if (!/[<>]/.test(operator) || !levelNamed(path, operand)) return undefined;
  return 'Words compare in alphabetical order, not by severity: use minLevel, or list the levels with in.';
}

/** For SQL's habits: an operand that runs on into a second comparison. */
export function joinedAdvice(comparison: Comparison, stored: unknown[]): string | undefined {
  const { path, operator, operand } = comparison;
  if (/\s(and|&&)\s.*([=<>~]|\s(in|matches|exists|missing)\b)/i.test(operand)) {
    return 'There is no "and": give each comparison its own entry of where.';
  }
  const [first = '', ...others] = operand.split(/\s+(?:or|\|\|)\s+/i);
  if (others.length === 0) return undefined;
  const withoutPath = (text: string) => (text.startsWith(path) ? text.slice(path.length).replace(/^\s*=+/, '') : text);
  const values = [first, ...others.map(withoutPath)].map((value) => value.trim().replace(/^["']|["']$/g, ''));
  return operator === '=' && !values.some((value) => /[=<>~]/.test(value))
    ? `There is no "or": write ${quote(respelt({ ...comparison, operator: 'in' }, values, stored))}.`
    : 'There is no "or": use in, matches with |, or a call for each.';
}

function comparisonAdvice(comparison: Comparison, sample: RecordedEvent[]): string {
  const { path, operator, operand } = comparison;
  if (operator === 'missing') return 'All have that field.';
  const stored = [...new Set(sample.map(dataPath(path).read))];
  const misread = operator !== 'matches' && (joinedAdvice(comparison, stored) ?? levelOrderAdvice(comparison));
  if (misread) return misread;
  if (operator === '=' || operator === 'in') {
    const given = operator === 'in' ? listedValues(operand) : [operand];
    if (given.some((value) => storedSpellings(value, path, stored).length > 0)) {
      return `Write ${quote(respelt(comparison, given, stored))}.`;
    }
  }
  const numbers = stored.filter((value) => typeof value === 'number');
  if (numbers.length > VALUES_SHOWN) return `The newest run from ${Math.min(...numbers)} to ${Math.max(...numbers)}.`;
  return `${wildcardAdvice(operator === 'matches' ? '' : operand)} ${examples('Values', stored)}`;
}

const wildcardAdvice = (text: string) =>
  /[*%|^]|\s(or|and)\s/i.test(text) ? 'The text is taken literally: for a pattern, use matches in where.' : '';

/** May be empty, if the sample suggests nothing. */
export function adviceOn(condition: Condition, sample: RecordedEvent[]): string {
  switch (condition.op) {
    case 'compare':
      return comparisonAdvice(condition, sample).trim();
    case 'contains':
      return wildcardAdvice(condition.text);
    case 'source':
      return nameAdvice(
        'Sources',
        condition.sources,
        sample.map(({ source }) => source),
      );
    case 'subject':
      return nameAdvice(
        'Subjects',
        condition.subjects,
        sample.map(({ subject }) => subject),
      );
    case 'chatType':
      return nameAdvice('Channels', [condition.name], sample.map(chatTypeOf));
    case 'minLevel': {
      const seen = new Set(sample.map(levelOf));
      return (
        examples(
          'Levels',
          LEVELS.filter((level) => seen.has(level)),
        ) || 'Events with no level do not pass.'
      );
    }
    default:
      return '';
  }
}
