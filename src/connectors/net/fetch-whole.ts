import { LIMITS, MiB } from '../../common/limits.js';

export const LONGEST_REPLY = `${LIMITS.requestBytes / MiB} MiB`;

/** Fetches a reply to its end, without following redirects. `body` is undefined if it is past the size limit. */
export async function fetchWhole(
  url: string | URL,
  init: RequestInit,
  signal: AbortSignal,
): Promise<{ response: Response; body?: Buffer<ArrayBuffer> }> {
  signal.throwIfAborted();
  // A signal of its own, since `fetch` leaves a listener on the one that it is given.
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
