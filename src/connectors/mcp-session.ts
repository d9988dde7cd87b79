import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { LIMITS, MiB } from '../events/limits.js';
import type { Surroundings } from './connector.js';
import { answerWithin, causeOf, sourceFailure } from './peer.js';
import type { Secret } from './secrets.js';

export interface McpPeer {
  url: string;
  token?: Secret;
  timeoutMs: number;
  /** Names the plugin at the start of a sentence. */
  who: string;
  /** Says where the player finds the token. */
  tokenRemedy: string;
}

export interface McpSession {
  client: Client;
  /** Waits for a request no longer than `timeoutMs`, and words its failure for the player. */
  promptly<Answer>(request: Promise<Answer>): Promise<Answer>;
  toolNames(): Promise<Set<string>>;
}

const MAX_TOOL_PAGES = 100;

/** Reads a reply up to the size limit, under a signal of its own: `fetch` leaves a listener on the one it is given. */
async function post(url: string | URL, init: RequestInit, signal: AbortSignal): Promise<Response> {
  signal.throwIfAborted();
  const done = new AbortController();
  signal.addEventListener('abort', () => done.abort(), { signal: done.signal });
  try {
    const response = await fetch(url, { ...init, signal: done.signal });
    const pieces: Uint8Array[] = [];
    let bytes = 0;
    for await (const piece of response.body ?? []) {
      bytes += piece.length;
      if (bytes > LIMITS.requestBytes) throw sourceFailure(`its reply is larger than ${LIMITS.requestBytes / MiB} MiB`);
      pieces.push(piece);
    }
    return new Response(bytes > 0 ? Buffer.concat(pieces) : null, response);
  } finally {
    done.abort();
  }
}

/** Connects to a game plugin's MCP server, until the signal aborts. */
export async function openMcpSession(peer: McpPeer, { signal, reveal }: Surroundings): Promise<McpSession> {
  const { url, token, timeoutMs, who, tokenRemedy } = peer;
  const [{ Client }, { StreamableHTTPClientTransport, StreamableHTTPError }] = await Promise.all([
    import('@modelcontextprotocol/sdk/client/index.js'),
    import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
  ]);
  signal.throwIfAborted();
  const explain = (error: unknown): never => {
    if (error instanceof StreamableHTTPError && error.code === 401) {
      throw sourceFailure(`${who} refused the token. ${tokenRemedy}`);
    }
    const remedy = 'Check that the game and the plugin run.';
    throw sourceFailure(`${who} cannot be used at ${url}: ${causeOf(error)}. ${remedy}`, error);
  };
  const promptly: McpSession['promptly'] = (request) => answerWithin(timeoutMs, who, request.catch(explain));

  const client = new Client({ name: 'afterlog', version: '1' });
  signal.addEventListener('abort', () => client.close().catch(() => {}));
  const headers = new Headers(token === undefined ? {} : { authorization: `Bearer ${reveal(token)}` });
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers, redirect: 'error' },
    fetch: (input, init) => (init?.method === 'POST' ? post(input, init, signal) : fetch(input, init)),
  });
  await promptly(client.connect(transport));

  async function toolNames(): Promise<Set<string>> {
    const names = new Set<string>();
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MAX_TOOL_PAGES); pages++) {
      const page = await promptly(client.listTools({ cursor }));
      for (const { name } of page.tools) names.add(name);
      cursor = page.nextCursor;
    }
    return names;
  }
  return { client, promptly, toolNames };
}
