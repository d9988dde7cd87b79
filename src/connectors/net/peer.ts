// Waiting for another program, and wording its failures.
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, messageOf } from '../../common/errors.js';

export const sourceFailure = (message: string, cause?: unknown) =>
  new AfterlogError('upstream_failed', message, { cause });

/** `fetch` and dual-stack sockets keep the telling part of an error one level down. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof TypeError && error.cause ? causeOf(error.cause) : messageOf(error);
}

/** A frozen peer closes nothing, so every wait for one needs an end. `who` begins the sentence that says so. */
export async function answerWithin<Answer>(timeoutMs: number, who: string, answer: Promise<Answer>): Promise<Answer> {
  const answered = new AbortController();
  const silence = setTimeout(timeoutMs, undefined, { signal: answered.signal, ref: false }).then(() => {
    throw sourceFailure(`${who} did not answer within ${timeoutMs} ms.`);
  });
  try {
    return await Promise.race([answer, silence]);
  } finally {
    answered.abort();
  }
}
