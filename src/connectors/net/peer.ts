// Size limits, timeouts and error messages for talking to another program.

import { setTimeout } from 'node:timers/promises';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { LIMITS, MiB } from '../../common/limits.js';

export const sourceFailure = (message: string, cause?: unknown) =>
  new AfterlogError('upstream_failed', message, { cause });

/** The message of the underlying error, which `fetch` and dual-stack sockets wrap in a generic one. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof TypeError && error.cause ? causeOf(error.cause) : messageOf(error);
}

export const REPLY_LIMIT_TEXT = `${LIMITS.requestBytes / MiB} MiB`;

/** Fetches a reply to its end, without following redirects. `body` is undefined if it is past the size limit. */
export async function fetchWhole(
  url: string | URL,
  init: RequestInit,
  signal: AbortSignal,
): Promise<{ response: Response; body?: Buffer<ArrayBuffer> }> {
  signal.throwIfAborted();
  // Use a separate signal per request, because `fetch` never removes its listener from the signal it is given.
  const done = new AbortController();
  signal.addEventListener('abort', () => done.abort(), { signal: done.signal });
  try {
    const response = await fetch(url, { ...init, redirect: 'manual', signal: done.signal });
    const pieces: Uint8Array[] = [];
    let bytes = 0;
    for await (const piece of response.body ?? []) {
      bytes += piece.length;
      if (bytes > LIMITS.requestBytes) return { response };
      pieces.push(piece);
    }
    return { response, body: Buffer.concat(pieces) };
  } finally {
    done.abort();
  }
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
