// How programs print a crash, whatever the format of the log around it.
import { z } from 'zod';
import { type Level, parseLevel } from '../../events/levels.js';

/** Where in a stack trace a record's last line is. */
export const tracePlace = z.enum(['exception', 'python', 'pythonEnded', 'pythonChained', 'go']);
export type TracePlace = z.infer<typeof tracePlace>;

const CRASH =
  /^(?:(?<go>panic: |fatal error: )|(?<python>Traceback \(most recent call last\):)|(?:Uncaught |Unhandled exception\. |Exception in thread "[^"]*" )?[\w.$]*(?:Error|Exception)(?::| \[|$))/;
const FRAME = /^(?:\s+(?:at \S|\.\.\. \d+ (?:more|common frames)|Suppressed: |--->)|\s*--- End of |Caused by: )/;
const GO_TRACE = /^(?:\s|goroutine \d|\[signal |created by |runtime stack:|exit status \d|[^\s(="]+\(.*\)$)/;
const PYTHON_EXCEPTION = /^(?:\w+\.)*[A-Za-z_]\w*(?:: |$)/;
const LOG_LEVEL = /^[A-Z]+:/;
const PYTHON_CHAIN = /^(?:During handling of the above exception|The above exception was the direct cause)/;
const JSON_LEVEL = /"(?:level|severity|levelname|@l)" ?: ?"?(\w+)/;

export const isFrame = (line: string) => FRAME.test(line);

/** The trace that a line begins, if it is the first line of a crash. */
export function traceBegunBy(line: string): TracePlace | undefined {
  const groups = CRASH.exec(line)?.groups;
  return groups && (groups.go ? 'go' : groups.python ? 'python' : 'exception');
}

export const levelOfTrace = (place: TracePlace): Level => (place === 'go' ? 'fatal' : 'error');

/** The level that a line of JSON states although it is damaged. */
export const levelInBrokenJson = (line: string) =>
  line.startsWith('{') ? parseLevel(JSON_LEVEL.exec(line)?.[1]) : undefined;

/** The place after a line that continues a trace, or undefined if it does not. */
export function continueTrace(line: string, place: TracePlace | undefined): TracePlace | undefined {
  if (place === 'go' && GO_TRACE.test(line)) return place;
  if (place === 'python') {
    if (/^\s/.test(line)) return place;
    if (PYTHON_EXCEPTION.test(line) && !LOG_LEVEL.test(line)) return 'pythonEnded';
  }
  if (place === 'pythonEnded' && PYTHON_CHAIN.test(line)) return 'pythonChained';
  if (place === 'pythonChained' && traceBegunBy(line) === 'python') return 'python';
  return isFrame(line) ? (place ?? 'exception') : undefined;
}
