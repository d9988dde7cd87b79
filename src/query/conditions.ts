import { AfterlogError, quote } from '../common/errors.js';
import type { RecordedEvent } from '../events/event.js';
import type { PrivacyRule } from '../events/privacy.js';
import type { Level } from './text-fields.js';

const OPERATORS = ['!=', '>=', '<=', '=', '<', '>', '~'] as const;
export type Operator = (typeof OPERATORS)[number];

/** One entry of `where`. An event that lacks the field fails every comparison, including `!=`. */
export interface Comparison {
  op: 'compare';
  path: string;
  operator: Operator;
  /** Without its quotes. It is read as a number when the stored value is a number. */
  operand: string;
}

/** One requirement on an event, as data that can be inspected. predicates.ts turns it into a test. */
export type Condition =
  | Comparison
  /** The text occurs, in any case, in one of `fields`, or by default in the subject or any string of `data`. */
  | { op: 'contains'; text: string; fields?: string[] }
  | { op: 'subject'; subjects: string[]; orMissing?: boolean }
  | { op: 'source'; sources: string[] }
  | { op: 'id'; ids: number[] }
  /** `name`, in lower case, is the event's channel or DalamudMCP's name for that channel. */
  | { op: 'chatType'; name: string }
  | { op: 'minLevel'; level: Level }
  /** The privacy rule does not hide the event. `rule` may be a getter, so read it at each use. */
  | { op: 'visible'; readonly rule: PrivacyRule }
  /** A test that cannot be stated as data. `fields` lists the keys of `data` that it reads, by default all. */
  | { op?: 'custom'; fields?: string[]; holds(event: RecordedEvent): boolean };

/** Parses a comparison such as `amount > 50000`. */
export function parseWhere(comparison: string): Comparison {
  const [, left = '', symbol, right = ''] = /^([^=!<>~]+)(==|!=|>=|<=|[=<>~])(.*)$/s.exec(comparison) ?? [];
  const operator = symbol === '==' ? '=' : OPERATORS.find((candidate) => candidate === symbol);
  const [path, operand] = [left.trim(), right.trim()];
  if (!operator || path === '' || operand === '' || /^[=<>~]/.test(right)) {
    throw new AfterlogError(
      'invalid_argument',
      `Cannot read the comparison ${quote(comparison)}. Write a field, one of = != > >= < <= ~ and a value, as in "amount > 50000".`,
    );
  }
  return { op: 'compare', path, operator, operand: operand.replace(/^(["'])(.*)\1$/s, '$2') };
}

/** A `contains` condition on some fields, or no condition if the text is absent or blank. */
export function containedIn(fields: string[], text: string | undefined): Condition[] {
  return text?.trim() ? [{ op: 'contains', text: text.trim(), fields }] : [];
}
