// Timeouts and error messages for talking to another program.
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, messageOf } from '../../common/errors.js';

export const sourceFailure = (message: string, cause?: unknown) =>
  new AfterlogError('upstream_failed', message, { cause });

/** The message of the underlying error, which `fetch` and dual-stack sockets wrap in a generic one. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof TypeError && error.cause ? causeOf(error.cause) : messageOf(error);
}

/** Rejects after `timeoutMs`, since a frozen peer never closes its connection. `who` starts the error message. */
export async function answerWithin<Answer>(timeoutMs: number, who: string, answer: Promise<Answer>): Promise<Answer> {
  const answered = new AbortController();
  const timeout = setTimeout(timeoutMs, undefined, { signal: answered.signal, ref: false }).then(() => {
    throw sourceFailure(`${who} did not answer within ${timeoutMs} ms.`);
  });
  try {
    return await Promise.race([answer, timeout]);
  } finally {
    answered.abort();
  }
}
