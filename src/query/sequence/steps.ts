import { AfterlogError } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { type Filter, type Selection, select } from '../filter.js';
import { eventPath } from '../paths.js';
import { scopeOf, stateFilter } from '../state.js';

/** One step of `events_expect`, as a caller writes it. */
export interface StepInput extends Filter {
  withinMs?: number;
  absent?: boolean;
  times?: number;
  state?: boolean;
}

export interface Step {
  /** From 1, as results name it. */
  number: number;
  filter: Filter;
  selection: Selection;
  /** The events that the step is about, whatever values they hold. */
  scope: Selection;
  /** Infinite if the step has no deadline. */
  withinMs: number;
  times: number;
  absent: boolean;
  state: boolean;
}

/** A step that must be met, with the `absent` steps that come just before it. The last leg may have only those. */
export interface Leg {
  forbidden: Step[];
  awaited?: Step;
  /** How long the leg may take, or for a leg that awaits nothing, how long it lasts. */
  withinMs: number;
}

export interface Sequence {
  steps: Step[];
  legs: Leg[];
  each: boolean;
  by?: string;
  /** The keys of `data` that `keyOf` reads. */
  keyFields: string[];
  /** An event's value of `by`, as text so that 7 equals "7". Undefined if it has none; empty if there is no `by`. */
  keyOf(event: RecordedEvent): string | undefined;
}

function faultOf({ absent, times, state }: StepInput): string | undefined {
  if (times === 0) return 'times starts at 1. To forbid an event, set absent.';
  if (absent && state) return 'absent cannot go with state. Expect the opposite state, such as "open != true".';
  if (absent && times && times > 1) return 'absent cannot go with times. Expect the allowed events in a step before.';
  if (state && times && times > 1) return 'state cannot go with times, since a state has one latest value.';
  return undefined;
}

function compileStep(input: StepInput, index: number): Step {
  const { withinMs = Infinity, times = 1, absent = false, state = false, ...given } = input;
  const fault = faultOf(input);
  if (fault) throw new AfterlogError('invalid_argument', `Step ${index + 1}: ${fault}`);
  const filter = state ? stateFilter(given) : given;
  const [selection, scope] = [select(filter), select(scopeOf(filter))];
  return { number: index + 1, filter, selection, scope, withinMs, times, absent, state };
}

function legsOf(steps: Step[]): Leg[] {
  const legs: Leg[] = [];
  let forbidden: Step[] = [];
  for (const step of steps) {
    if (step.absent) forbidden.push(step);
    else {
      legs.push({ forbidden, awaited: step, withinMs: step.withinMs });
      forbidden = [];
    }
  }
  if (forbidden.length > 0) legs.push({ forbidden, withinMs: Math.max(...forbidden.map((step) => step.withinMs)) });
  return legs;
}

export function compileSequence(inputs: StepInput[], { by, each = false }: { by?: string; each?: boolean }): Sequence {
  const steps = inputs.map(compileStep);
  const hasStart = steps.some(({ absent }) => !absent);
  if (each && !hasStart) {
    throw new AfterlogError('invalid_argument', 'each needs a step that is not absent, whose events are the starts.');
  }
  const isOneEvent = !each && steps.length === 1 && steps[0]?.times === 1;
  const path = by !== undefined && hasStart && !isOneEvent ? eventPath(by) : undefined;
  function keyOf(event: RecordedEvent): string | undefined {
    const value = path ? (path.read(event) ?? undefined) : '';
    if (value === undefined) return undefined;
    return typeof value === 'object' ? JSON.stringify(value) : String(value);
  }
  return { steps, legs: legsOf(steps), each, by: path && by, keyFields: path?.fields ?? [], keyOf };
}

/** One selection for the events that any of these selects, so that a single scan or wait serves them all. */
export function anyOf(selections: Selection[]): Selection {
  const union = <Item>(listOf: (selection: Selection) => readonly Item[] | undefined) =>
    selections.every(listOf) ? selections.flatMap((selection) => listOf(selection) ?? []) : undefined;
  const since = Math.min(...selections.map((selection) => selection.since));
  return select(
    { types: union(({ types }) => types), kinds: union(({ parsed }) => parsed.kinds), since },
    { fields: union(({ fields }) => fields), holds: (event) => selections.some(({ matches }) => matches(event)) },
  );
}
