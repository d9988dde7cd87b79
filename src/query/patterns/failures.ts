// What went wrong in a message, where its pattern would not show it.

const EXCEPTION = /^(?:Uncaught |Unhandled exception\. )?([\w.$]{0,200}(?:Exception|Error))(?::| \[| \(|$)/m;
const SERVER_ERROR = /(?:GET|POST|PUT|PATCH|DELETE) \S{1,300} (?:HTTP\S{1,6} )?(5\d\d)(?: |$)/;
const MAX_EXCEPTIONS = 5;

/** The name of the first exception in a stack trace. The copy lets go of the trace, which a slice would keep in memory. */
export function exceptionIn(detail: unknown): string | undefined {
  return typeof detail === 'string' ? structuredClone(EXCEPTION.exec(detail)?.[1]) : undefined;
}

/** The first few in alphabetical order, so that the order in which events are read does not matter. */
export function withException(names: string[] = [], name: string): string[] {
  return names.includes(name) ? names : [...names, name].sort().slice(0, MAX_EXCEPTIONS);
}

/** The status of a request that failed in the server. Like any number, it would pass for a value. */
export function serverErrorIn(message: string): number | undefined {
  const status = message.includes(' 5') ? SERVER_ERROR.exec(message)?.[1] : undefined;
  return status === undefined ? undefined : Number(status);
}
