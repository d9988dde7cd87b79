import type { RecordedEvent } from '../events/event.js';
import type { Level } from '../events/levels.js';
import type { PrivacyRule } from '../events/privacy.js';
import type { Comparison } from './comparisons.js';

/**
 * One requirement on an event, as data that can be inspected. predicates.ts turns it into a test. `argument` is what
 * a tool calls it, if not what the filter does.
 */
export type Condition =
  | Comparison
  /** The text occurs, in any case, in one of `fields`, or by default in the subject or any string of `data`. */
  | { op: 'contains'; text: string; fields?: string[]; argument?: string }
  | { op: 'subject'; subjects: string[]; orMissing?: boolean; argument?: string }
  | { op: 'source'; sources: string[] }
  | { op: 'id'; ids: number[] }
  /** `name`, in lower case, is the event's channel or DalamudMCP's name for that channel. */
  | { op: 'chatType'; name: string }
  /** An event with no level counts as `assumed`, and without that does not pass. */
  | { op: 'minLevel'; level: Level; assumed?: Level }
  /** The privacy rule does not hide the event. `rule` may be a getter, so read it at each use. */
  | { op: 'visible'; readonly rule: PrivacyRule }
  /** A test that cannot be stated as data. `fields` lists the keys of `data` that it reads, by default all. */
  | { op?: 'custom'; fields?: string[]; holds(event: RecordedEvent): boolean };

export const isPattern = (condition: Condition): condition is Comparison & { operator: 'matches' } =>
  condition.op === 'compare' && condition.operator === 'matches';

/** A `contains` condition on some fields, or no condition if the text is absent or blank. */
export function containedIn(fields: string[], text: string | undefined, argument?: string): Condition[] {
  return text?.trim() ? [{ op: 'contains', text: text.trim(), fields, argument }] : [];
}
