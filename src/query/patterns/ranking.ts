import { type Level, severityOf } from '../../events/levels.js';
import { TROUBLE } from './merging.js';

interface Ranked {
  template: string;
  count: number;
  exampleId: number;
  level?: Level;
  status?: number;
}

const commonestFirst = (a: Ranked, b: Ranked) => b.count - a.count || a.exampleId - b.exampleId;
const rarestFirst = (a: Ranked, b: Ranked) => a.count - b.count || b.exampleId - a.exampleId;

/** The first of each list, then the second of each, and so on, without repeats. */
export function inTurn<Item>(...lists: Item[][]): Item[] {
  const taken = new Set<Item>();
  const longest = Math.max(...lists.map(({ length }) => length));
  for (let index = 0; index < longest; index++) {
    for (const { [index]: item } of lists) if (item !== undefined) taken.add(item);
  }
  return [...taken];
}

const fromBothEnds = <Pattern extends Ranked>(patterns: Pattern[]) =>
  inTurn(patterns.toSorted(commonestFirst), patterns.toSorted(rarestFirst));

/**
 * The order in which patterns get a place in a summary that cannot hold them all. Errors come first. The rest of the
 * room is shared between warnings, other messages that speak of trouble, the commonest and the rarest.
 */
export function byImportance<Pattern extends Ranked>(patterns: Pattern[]): Pattern[] {
  const at = (level: Level) => fromBothEnds(patterns.filter((pattern) => pattern.level === level));
  const others = patterns.filter(({ level }) => severityOf(level) < severityOf('warning'));
  const troubling = fromBothEnds(others.filter(({ template, status }) => status || TROUBLE.test(template)));
  const rest = inTurn(at('warning'), others.toSorted(commonestFirst), troubling, others.toSorted(rarestFirst));
  return [...inTurn(at('fatal'), at('error')), ...rest];
}

/** The order in which they are shown. */
export const bySeverity = (a: Ranked, b: Ranked) => severityOf(b.level) - severityOf(a.level) || commonestFirst(a, b);
