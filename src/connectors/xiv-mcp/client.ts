import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { pause } from '../../common/async.js';
import { quote } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import type { ConnectorContext, ConnectorSession } from '../connector.js';
import { type McpSession, openMcpSession, toolResultSchema } from '../net/mcp-session.js';
import { causeOf, sourceFailure } from '../net/peer.js';
import { createAttempt } from '../runtime/attempt.js';
import { failureOf, type Permissions } from './permissions.js';
import type { XivMcpSettings } from './settings.js';

const WHO = 'XIV MCP';
/** The plugin gives the player two minutes to answer an approval prompt. */
const CALL_TIMEOUT_MS = 130_000;

const resourceSchema = z.object({ contents: z.tuple([z.object({ text: z.string() })], z.unknown()) });

export interface ToolCall<Result> {
  name: string;
  args?: Record<string, unknown>;
  schema: z.ZodType<Result>;
}

const open = (settings: XivMcpSettings, context: ConnectorContext) =>
  openMcpSession({ ...settings, who: WHO, tokenRemedy: 'Copy "token" from /xivmcp, under Connect.' }, context);

/** Calls the plugin's tools one at a time, and only while the player allows them. */
export class XivMcpClient {
  readonly #mcp: McpSession;
  readonly #settings: XivMcpSettings;
  readonly #session: ConnectorSession;
  readonly #permissions: Permissions;
  #listed = new Set<string>();

  static async connect(
    settings: XivMcpSettings,
    session: ConnectorSession,
    permissions: Permissions,
  ): Promise<XivMcpClient> {
    permissions.reconnected();
    return new XivMcpClient(await open(settings, session), settings, session, permissions);
  }

  private constructor(mcp: McpSession, settings: XivMcpSettings, session: ConnectorSession, permissions: Permissions) {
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
    const [result] = createAttempt(this.#session)(`A reply of ${name}`, () => {
      if (reply === undefined) return [];
      const { text, isError } = toolResultSchema.parse(reply);
      if (!isError) return [schema.parse(parseJson(text))];
      const failure = failureOf(text);
      if (failure === 'refused') this.#permissions.refuse(name);
      if (failure === 'other') this.#session.skip(`${name} failed: ${quote(text)}.`);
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
    return createAttempt(this.#session)('A cache', () => [
      schema.parse(parseJson(resourceSchema.parse(reply).contents[0].text)),
    ])[0];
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
    const outcome = request.then(
      (reply) => ({ reply }),
      (error: unknown) => ({ error }),
    );
    outcome.then(() => settled.abort());
    for (;;) {
      await pause(this.#settings.timeoutMs, settled.signal);
      if (settled.signal.aborted) break;
      await this.#ping();
    }
    const result = await outcome;
    if ('reply' in result) {
      this.#session.up();
      return result.reply;
    }
    await this.#ping();
    if (result.error instanceof McpError && result.error.code === ErrorCode.RequestTimeout)
      this.#permissions.refuse(what);
    else this.#session.skip(`A reply of ${what} was skipped: ${causeOf(result.error)}.`);
    return undefined;
  }
}

/** Only lists the tools, since calling one might prompt the player. */
export async function probe(settings: XivMcpSettings, context: ConnectorContext): Promise<string> {
  const tools = await (await open(settings, context)).toolNames();
  if (tools.has('get_game_status')) return `${WHO} offers ${tools.size} tools.`;
  throw sourceFailure(`${settings.url} has no get_game_status. Check that it is ${WHO}, with its game data module on.`);
}
