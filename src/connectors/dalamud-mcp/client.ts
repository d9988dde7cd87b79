import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { type Data, type EventInput, isData } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';
import { type McpSession, toolResultSchema } from '../net/mcp-session.js';
import type { OwnRequests } from './own-requests.js';

/** The combined capacity of the plugin's four ring buffers. */
const MAX_UNNUMBERED_ROWS = 6000;

/** How far each of the plugin's buffers has been read. Ids count from 1 within one `epoch`, a load of the plugin. */
const cursorsSchema = z.object({
  epoch: z.string().optional(),
  readAt: z.number().optional(),
  /** During an outage, when the plugin last answered. Saved because row ids do not reveal what it failed to collect. */
  lostAt: z.number().optional(),
  events: z.number().optional(),
  chat: z.number().optional(),
  log: z.number().optional(),
  push: z.number().optional(),
  /** The plugin's count of combat packets that it dropped or could not read. */
  lostPackets: z.number().optional(),
  fightsEndedBy: z.number().optional(),
  fight: z.object({ id: z.string(), events: z.number(), problems: z.number() }).optional(),
  capture: z.object({ id: z.string(), packetId: z.number(), dropped: z.number(), isWhole: z.boolean() }).optional(),
});
type Cursors = z.output<typeof cursorsSchema>;

/** One connection to the plugin. Calls its tools, and commits events together with the updated cursors. */
export class DalamudMcpClient {
  cursors: Cursors;
  /** Hashes of rows that have no id. A cursor cannot move past such a row, so it would be counted twice. */
  readonly unnumbered = new LRUCache<string, true>({ max: MAX_UNNUMBERED_ROWS });

  constructor(
    private readonly mcp: McpSession,
    readonly tools: Set<string>,
    readonly session: ConnectorSession,
    readonly ownRequests: OwnRequests,
  ) {
    this.cursors = cursorsSchema.parse(session.saved() ?? {});
  }

  /** Undefined if the plugin lacks the tool or gave no usable answer. Throws only if the plugin is gone. */
  async call<Reply>(name: string, args: Data, schema: z.ZodType<Reply>): Promise<Reply | undefined> {
    if (!this.tools.has(name)) return undefined;
    const { client, withTimeout, ping } = this.mcp;
    const result: unknown = await withTimeout(client.callTool({ name, arguments: args }).catch((error) => error));
    // The ping throws if this is an outage rather than a single bad reply.
    if (result instanceof Error) await ping();
    this.session.up();
    return this.session.attempt(`A reply of ${name}`, () => {
      if (result instanceof Error) throw result;
      const { text, isError } = toolResultSchema.parse(result);
      const reply: unknown = isError ? { error: text } : parseJson(text);
      if (!(isData(reply) && reply.error)) return [schema.parse(reply)];
      this.session.warn(`${name} failed: ${quote(reply.error)}.`);
      return [];
    })[0];
  }

  async record(events: EventInput[], moved: Cursors, options: { imported?: boolean; problems?: string[] } = {}) {
    const cursors = { ...this.cursors, ...moved };
    if (events.length === 0 && JSON.stringify(cursors) === JSON.stringify(this.cursors)) return;
    this.cursors = { ...cursors, readAt: Date.now() };
    await this.session.record(events, { ...options, position: this.cursors });
  }
}
