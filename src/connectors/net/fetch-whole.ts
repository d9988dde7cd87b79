import { LIMITS, MiB } from '../../common/limits.js';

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
