import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { pause } from '../../common/async.js';
import { quote } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import type { ConnectorContext, ConnectorSession } from '../connector.js';
import { type McpSession, openMcpSession, toolResultSchema } from '../net/mcp-session.js';
import { causeOf, sourceFailure } from '../net/peer.js';
import type { Permissions } from './permissions.js';
import type { XivMcpSettings } from './settings.js';

const WHO = 'XIV MCP';
/** The plugin gives the player two minutes to answer an approval prompt. */
const CALL_TIMEOUT_MS = 130_000;
/** The plugin's errors have no codes, so they can only be told apart by their text. */
const REFUSAL = /is set to Deny|is turned off|declined/i;
const NO_CHARACTER = /No character/i;

const resourceSchema = z.object({ contents: z.tuple([z.object({ text: z.string() })], z.unknown()) });

export interface ToolCall<Result> {
  name: string;
  args?: Record<string, unknown>;
  schema: z.ZodType<Result>;
}

export const openPlugin = (settings: XivMcpSettings, context: ConnectorContext) =>
  openMcpSession({ ...settings, who: WHO, tokenRemedy: 'Copy "token" from /xivmcp, under Connect.' }, context);

/** Calls the plugin's tools one at a time, and only while the player allows them. */
export class XivMcpClient {
  readonly #mcp: McpSession;
  readonly #settings: XivMcpSettings;
  readonly #session: ConnectorSession;
  readonly #permissions: Permissions;
  #listed = new Set<string>();

  constructor(mcp: McpSession, settings: XivMcpSettings, session: ConnectorSession, permissions: Permissions) {
    this.#mcp = mcp;
    this.#settings = settings;
    this.#session = session;
    this.#permissions = permissions;
  }

  /** Refreshes the tool list, which omits the tools of any module that the player has switched off. */
  async listTools(): Promise<void> {
    this.#listed = await this.#mcp.toolNames();
    this.#session.up();
  }

  /** Returns undefined if the tool may not be called or its reply is unusable. */
  async read<Result>({ name, args, schema }: ToolCall<Result>): Promise<Result | undefined> {
    if (!this.#listed.has(name) || !this.#permissions.allows(name)) return undefined;
    const startedAt = performance.now();
    const call = this.#mcp.client.callTool({ name, arguments: args ?? {} }, undefined, { timeout: CALL_TIMEOUT_MS });
    const reply = await this.#awaitWithPings(name, call);
    this.#permissions.answered(name, performance.now() - startedAt > this.#settings.approvalMs);
    const [result] = this.#session.attempt(`A reply of ${name}`, () => {
      if (reply === undefined) return [];
      const { text, isError } = toolResultSchema.parse(reply);
      if (!isError) return [schema.parse(parseJson(text))];
      if (REFUSAL.test(text)) this.#permissions.refuse(name);
      else if (!NO_CHARACTER.test(text)) this.#session.skip(`${name} failed: ${quote(text)}.`);
      return [];
    });
    if (!this.#permissions.allows(name)) {
      this.#session.warn(
        `${name} is refused or needs approval, so it is no longer polled. Set it to Allow in /xivmcp and restart the recorder.`,
      );
    }
    return result;
  }

  async readResource<Result>(uri: string, schema: z.ZodType<Result>): Promise<Result | undefined> {
    const reply = await this.#awaitWithPings(uri, this.#mcp.client.readResource({ uri }));
    if (reply === undefined) return undefined;
    const parse = () => [schema.parse(parseJson(resourceSchema.parse(reply).contents[0].text))];
    return this.#session.attempt('A cache', parse)[0];
  }

  async #ping(): Promise<void> {
    await this.#mcp.ping();
    this.#session.up();
  }

  /**
   * Awaits a request, pinging while it is pending and after it fails. A ping never prompts the player, so it
   * distinguishes a pending approval or a single bad reply from an outage.
   */
  async #awaitWithPings(what: string, request: Promise<unknown>): Promise<unknown> {
    const settled = new AbortController();
    const outcome = Promise.allSettled([request]).finally(() => settled.abort());
    for (;;) {
      await pause(this.#settings.timeoutMs, settled.signal);
      if (settled.signal.aborted) break;
      await this.#ping();
    }
    const [result] = await outcome;
    if (result.status === 'fulfilled') {
      this.#session.up();
      return result.value;
    }
    await this.#ping();
    if (result.reason instanceof McpError && result.reason.code === ErrorCode.RequestTimeout)
      this.#permissions.refuse(what);
    else this.#session.skip(`A reply of ${what} was skipped: ${causeOf(result.reason)}.`);
    return undefined;
  }
}

/** Only lists the tools, since calling one might prompt the player. */
export async function probe(settings: XivMcpSettings, context: ConnectorContext): Promise<string> {
  const tools = await (await openPlugin(settings, context)).toolNames();
  if (tools.has('get_game_status')) return `${WHO} offers ${tools.size} tools.`;
  throw sourceFailure(`${settings.url} has no get_game_status. Check that it is ${WHO}, with its game data module on.`);
}
