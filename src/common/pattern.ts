import { setFlagsFromString } from 'node:v8';
import { createContext, Script } from 'node:vm';
import { AfterlogError, messageOf, quote } from './errors.js';
import { LIMITS } from './limits.js';
import { toLinearSyntax } from './pattern-syntax.js';

// A pattern runs on V8's ordinary backtracking engine, under three guards:
// 1. After 50,000 backtracks V8 starts again on its linear engine, which ends exponential matching.
// 2. V8 does not count the steps of the innermost loop, so `\s+$` is still quadratic. That is harmless on a short
//    text. A long one is matched under a timer, and goes to the linear engine if that runs out.
// 3. Even linear matching can be slow, with a large pattern. So a pattern earns time by the text that it is given, and
//    refuses to match while it has spent much more than that.

/** Starting a timer costs about as much as matching this many characters on the linear engine. */
const SHORT_TEXT_LENGTH = 2048;
const BACKTRACKING_TIMEOUT_MS = 25;
const MAX_DEBT_MS = 1000;
/** A longer time for one short text is not the pattern's doing: the machine slept, or its clock was set. */
const MAX_SHORT_TEXT_MS = 200;
/** About a hundred times what an ordinary pattern takes. */
const earnedMs = (text: string) => 0.01 + text.length / 4000;

/** A user's regular expression, which cannot stall the process. `.` matches every character, including a line break. */
export interface Pattern {
  readonly source: string;
  /** The names of its groups, in order. */
  readonly groupNames: readonly string[];
  /** Like `RegExp.exec`. Throws `limit_exceeded` if the pattern is too slow. It can be used again afterwards. */
  exec(text: string): RegExpExecArray | null;
  /** For code that must be deterministic: it reads no clock and never throws, but says yes to any long text. */
  mayMatch(text: string): boolean;
}

let timed: { script: Script; context: { run?: () => void } } | undefined;

/** Undefined if the time ran out. Only a script's timeout can interrupt a running regular expression. */
function execWithin(timeout: number, regExp: RegExp, text: string): RegExpExecArray | null | undefined {
  timed ??= { script: new Script('run()'), context: createContext() };
  let match: RegExpExecArray | null | undefined;
  timed.context.run = () => {
    match = regExp.exec(text);
  };
  try {
    timed.script.runInContext(timed.context, { timeout });
  } catch (error) {
    // The error belongs to the script's context, so it is no instance of our Error.
    if (Reflect.get(Object(error), 'code') !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  }
  return match;
}

let hasLinearEngine = false;

/** The flags hold for the whole process. They change how long a regular expression takes, but not what it matches. */
function enableLinearEngine(): void {
  if (hasLinearEngine) return;
  setFlagsFromString('--enable-experimental-regexp-engine');
  setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
  hasLinearEngine = true;
}

function compileEngines(source: string, ignoreCase: boolean) {
  enableLinearEngine();
  try {
    const { rewritten, groupNames } = toLinearSyntax(source, ignoreCase);
    // V8 falls back only for a pattern that the linear engine accepts, so compiling for that engine is also the check.
    return { groupNames, linear: new RegExp(rewritten, 'ls'), backtracking: new RegExp(rewritten, 's') };
  } catch (error) {
    const reason = messageOf(error)
      .replace(/^Invalid regular expression: \/.*\/\w*: /s, '')
      .replace('Cannot be executed in linear time', 'A capturing group is repeated too often. Write (?:…) for it');
    throw new AfterlogError('invalid_argument', `Cannot use the pattern ${quote(source)}. ${reason}.`);
  }
}

/**
 * Compiles JavaScript's syntax, with `(?P<name>…)` and a leading `(?i)` as well. Throws `invalid_argument` with the
 * reason if the pattern is malformed or cannot be matched in linear time.
 */
export function compilePattern(source: string, { ignoreCase = false } = {}): Pattern {
  const { groupNames, linear, backtracking } = compileEngines(source, ignoreCase);
  let debtMs = 0;

  function execLong(text: string) {
    const match = execWithin(BACKTRACKING_TIMEOUT_MS, backtracking, text);
    return match === undefined ? execWithin(Math.ceil(MAX_DEBT_MS - debtMs), linear, text) : match;
  }

  function execCharged(text: string) {
    const isShort = text.length <= SHORT_TEXT_LENGTH;
    const startedAt = Date.now();
    const match = isShort ? backtracking.exec(text) : execLong(text);
    const spentMs = Math.max(0, Date.now() - startedAt);
    debtMs += Math.min(spentMs, isShort ? MAX_SHORT_TEXT_MS : MAX_DEBT_MS - debtMs);
    return match;
  }

  return {
    source,
    groupNames,
    mayMatch: (text) => text.length > LIMITS.nameLength || backtracking.test(text),
    exec(text) {
      const match = debtMs < MAX_DEBT_MS ? execCharged(text) : undefined;
      debtMs = Math.max(0, debtMs - earnedMs(text));
      if (match !== undefined) return match;
      const remedy = 'Begin it with ^, and avoid repeats that can match the same text, such as .*.* or (a+)+.';
      throw new AfterlogError('limit_exceeded', `The pattern ${quote(source)} takes too long. ${remedy}`);
    },
  };
}
