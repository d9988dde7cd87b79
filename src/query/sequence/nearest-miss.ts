import type { RecordedEvent } from '../../events/event.js';
import { type FilterPart, partsOf, selectParts } from '../filter-parts.js';
import { dataPath, eventPath } from '../paths.js';
import type { Shortfall } from './outcome.js';
import type { Sequence } from './steps.js';

/** An event that nearly met a step. */
export interface Miss {
  event: RecordedEvent;
  /** The comparison that it failed, and the value that it had instead. */
  failed: string;
  actual: unknown;
  distance: number;
}

interface Check {
  text: string;
  /** How far from the step an event is that fails this. */
  weight: number;
  /** The number that was wanted, so that 99 is a nearer miss of `> 100` than 5 is. */
  wanted?: number;
  holds(event: RecordedEvent): boolean;
  actual(event: RecordedEvent): unknown;
}

// The right event with a wrong value is the likeliest bug. Then comes a wrong answer to the right request.
const WRONG_VALUE = 1;
const WRONG_TYPE = 1.25;
const WRONG_KEY = 1.5;

/** The path at which an event has what each key of the filter tests. */
const TESTED_PATHS: Record<string, string> = {
  types: 'type',
  kinds: 'kind',
  sources: 'source',
  subject: 'subject',
  minLevel: 'level',
  contains: 'message',
  since: 'timestamp',
  before: 'timestamp',
};

function checkOf(part: FilterPart): Check {
  const { key, value, requires } = part;
  const holds = selectParts([part]).matches;
  const [condition] = requires.conditions ?? [];
  if (condition?.op === 'compare') {
    const actual = dataPath(condition.path).read;
    return { text: String(value), weight: WRONG_VALUE, wanted: Number(condition.operand), holds, actual };
  }
  const weight = key === 'types' || key === 'kinds' ? WRONG_TYPE : WRONG_VALUE;
  return { text: `${key} ${JSON.stringify(value)}`, weight, holds, actual: eventPath(TESTED_PATHS[key] ?? key).read };
}

/** Returns a function that says how an event misses the step, or undefined if it meets it or has nothing in common. */
export function missFinder({ by, keyOf }: Sequence, { step, key, from }: Shortfall) {
  const checks = partsOf(step.selection.parsed).map(checkOf);
  if (by !== undefined) {
    const holds = (event: RecordedEvent) => (key === undefined ? keyOf(event) !== undefined : keyOf(event) === key);
    const text = key === undefined ? `${by} exists` : `${by} = ${key}`;
    checks.push({ text, weight: WRONG_KEY, holds, actual: eventPath(by).read });
  }
  const afterMs = ({ timestamp }: RecordedEvent) => timestamp - from.timestamp;
  const inTime: Check = {
    text: `withinMs ${step.withinMs}`,
    weight: WRONG_VALUE,
    wanted: step.withinMs,
    holds: (event) => afterMs(event) <= step.withinMs,
    actual: afterMs,
  };
  return (event: RecordedEvent): Miss | undefined => {
    const failed = checks.filter(({ holds }) => !holds(event));
    if (failed.length > 0 && failed.length === checks.length && !step.scope.admits(event)) return undefined;
    if (!inTime.holds(event)) failed.push(inTime);
    const [first] = failed;
    if (!first) return undefined;
    const actual = first.actual(event) ?? null;
    const offBy = typeof actual === 'number' ? Math.abs(actual - (first.wanted ?? Number.NaN)) : Number.NaN;
    // Below any difference of weights, so that it only breaks ties.
    const tieBreak = 0.1 * (Number.isFinite(offBy) ? offBy / (offBy + 1) : 1);
    const distance = failed.reduce((sum, { weight }) => sum + weight, tieBreak);
    return { event, failed: first.text, actual, distance };
  };
}
