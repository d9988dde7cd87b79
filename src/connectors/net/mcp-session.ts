import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { ConnectorContext } from '../connector.js';
import type { Secret } from '../runtime/secrets.js';
import { answerWithin, causeOf, fetchWhole, REPLY_LIMIT_TEXT, sourceFailure } from './peer.js';

interface McpPeer {
  url: string;
  token?: Secret;
  timeoutMs: number;
  /** Names the plugin at the start of a sentence. */
  who: string;
  /** Says where the player finds the token. */
  tokenRemedy: string;
  onSend?(message: JSONRPCMessage): void;
}

export type McpSession = Awaited<ReturnType<typeof openMcpSession>>;

const MAX_TOOL_PAGES = 100;

/** More lenient than the SDK's schema, which rejects the whole list if one tool is malformed. */
const toolPageSchema = z.object({ tools: z.array(z.object({ name: z.string() })), nextCursor: z.string().nullish() });

/** DalamudMCP and XIV MCP both put a tool's JSON result, or its error message, in the first text block. */
export const toolResultSchema = z
  .object({ content: z.tuple([z.object({ text: z.string() })], z.unknown()), isError: z.boolean().default(false) })
  .transform(({ content: [{ text }], isError }) => ({ text, isError }));

async function post(url: string | URL, init: RequestInit, signal: AbortSignal): Promise<Response> {
  const { response, body } = await fetchWhole(url, init, signal);
  if (!body) throw sourceFailure(`its reply is larger than ${REPLY_LIMIT_TEXT}`);
  return new Response(body.length > 0 ? body : null, response);
}

/** Connects to a game plugin's MCP server, until the signal aborts. */
export async function openMcpSession(peer: McpPeer, { signal, reveal }: ConnectorContext) {
  const { url, token, timeoutMs, who, tokenRemedy } = peer;
  const [{ Client }, { StreamableHTTPClientTransport, StreamableHTTPError }, { ErrorCode, McpError }] =
    await Promise.all([
      import('@modelcontextprotocol/sdk/client/index.js'),
      import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
      import('@modelcontextprotocol/sdk/types.js'),
    ]);
  signal.throwIfAborted();
  const explain = (error: unknown): never => {
    if (error instanceof StreamableHTTPError && error.code === 401) {
      throw sourceFailure(`${who} refused the token. ${tokenRemedy}`);
    }
    const remedy = 'Check that the game and the plugin run.';
    throw sourceFailure(`${who} cannot be used at ${url}: ${causeOf(error)}. ${remedy}`, error);
  };
  /** Applies `timeoutMs` to a request, and turns its failure into an error with a remedy for the player. */
  const withTimeout = <Answer>(request: Promise<Answer>) => answerWithin(timeoutMs, who, request.catch(explain));

  const client = new Client({ name: 'afterlog', version: '1' });
  signal.addEventListener('abort', () => client.close().catch(() => {}));
  const headers = new Headers(token === undefined ? {} : { authorization: `Bearer ${reveal(token)}` });
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers, redirect: 'error' },
    fetch: (input, init) => (init?.method === 'POST' ? post(input, init, signal) : fetch(input, init)),
  });
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    for (const one of [message].flat()) peer.onSend?.(one);
    return send(message, options);
  };
  await withTimeout(client.connect(transport));

  async function toolNames(): Promise<Set<string>> {
    const names = new Set<string>();
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MAX_TOOL_PAGES); pages++) {
      const page = await withTimeout(client.request({ method: 'tools/list', params: { cursor } }, toolPageSchema));
      for (const { name } of page.tools) names.add(name);
      cursor = page.nextCursor ?? undefined;
    }
    return names;
  }

  /** Throws unless the server answers in time. A "method not found" error counts as an answer. */
  async function ping(): Promise<void> {
    const unlessUnknown = (error: unknown) => {
      if (!(error instanceof McpError && error.code === ErrorCode.MethodNotFound)) throw error;
    };
    await withTimeout(client.ping().catch(unlessUnknown));
  }
  return { client, withTimeout, toolNames, ping };
}
