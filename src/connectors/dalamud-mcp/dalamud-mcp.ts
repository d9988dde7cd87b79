import { z } from 'zod';
import { poll } from '../../common/async.js';
import { codeOf } from '../../common/errors.js';
import { type ConnectorContext, type ConnectorSession, defineConnector, gapEvent } from '../connector.js';
import { openMcpSession } from '../net/mcp-session.js';
import { sourceFailure } from '../net/peer.js';
import { secretSetting } from '../runtime/secrets.js';
import { identity, pollSetting, timeoutSetting, urlSetting } from '../settings.js';
import { copyCapture } from './capture.js';
import { Fights } from './fights.js';
import { Plugin } from './plugin.js';
import { copyRing, RINGS } from './rings.js';

const settingsSchema = z.strictObject({
  ...identity('dalamud-mcp'),
  url: urlSetting('http', 'http://127.0.0.1:18777/mcp'),
  token: secretSetting.optional(),
  pollMs: pollSetting(500),
  timeoutMs: timeoutSetting,
});
type Settings = z.output<typeof settingsSchema>;

const headReply = z.object({ streamId: z.string().optional(), lastId: z.number() });

/** An empty ring's head is 0. A row without an id tells nothing. */
const newestId = z
  .array(z.object({ id: z.number(), Id: z.number() }).partial().catch({}))
  .transform(([row = { id: 0 }]) => row.id ?? row.Id);
const eventsHead = z.object({ events: newestId }).transform(({ events }) => events);
const pushHead = z.object({ entries: newestId }).transform(({ entries }) => entries);

async function open(settings: Settings, context: ConnectorContext) {
  const url = new URL(settings.url).pathname === '/' ? new URL('/mcp', settings.url).href : settings.url;
  const tokenRemedy = 'Set "token" to the one in the settings of the plugin.';
  const mcp = await openMcpSession({ ...settings, url, who: 'DalamudMCP', tokenRemedy }, context);
  const tools = await mcp.toolNames();
  if (tools.has('events_wait') || tools.has('query_events')) return { mcp, tools };
  throw sourceFailure(`${url} has no event tools. Check that it is DalamudMCP, and a recent version.`);
}

async function identifyLoad(plugin: Plugin): Promise<{ epoch?: string; reloaded: boolean }> {
  const { cursors } = plugin;
  const log = await plugin.ask('get_dalamud_log', { count: 1 }, headReply);
  if (!log && plugin.tools.has('get_dalamud_log')) throw sourceFailure('DalamudMCP did not say which load it is.');
  const chat = await plugin.ask('get_chat_log', { count: 1 }, headReply);
  const epoch = log?.streamId ?? chat?.streamId;
  if (epoch && cursors.epoch) return { epoch, reloaded: epoch !== cursors.epoch };

  // Without a stream id, a reload shows only while the new ids are behind the old.
  const heads = {
    events: await plugin.ask('query_events', { count: 1 }, eventsHead),
    push: await plugin.ask('query_push_data', { count: 1 }, pushHead),
  };
  const isBehind = (head: number | undefined, cursor = 0) => head !== undefined && head < cursor;
  const reloaded =
    isBehind(heads.events, cursors.events) ||
    isBehind(heads.push, cursors.push) ||
    isBehind(chat?.lastId, cursors.chat);
  return { epoch, reloaded };
}

/** Records what was lost since the last connection, apart from overflows, which the ids show. */
async function resume(plugin: Plugin): Promise<void> {
  const { epoch, reloaded } = await identifyLoad(plugin);
  const { lostAt, readAt } = plugin.cursors;
  const span = { from: lostAt ?? readAt, to: Date.now() };
  const resumed = { epoch, lostAt: undefined };
  if (reloaded) {
    const gap = gapEvent({ reason: 'DalamudMCP was reloaded, which emptied its buffers.', ...span });
    return plugin.record([gap], { ...resumed, events: 0, chat: 0, log: 0, push: 0 });
  }
  const reason = 'DalamudMCP did not answer. It collects no events or chat while it is not listening.';
  return plugin.record(lostAt === undefined ? [] : [gapEvent({ reason, ...span })], resumed);
}

async function follow(settings: Settings, session: ConnectorSession): Promise<void> {
  const { mcp, tools } = await open(settings, session);
  const plugin = new Plugin(mcp, tools, session);
  const fights = new Fights(plugin);
  let isFirstLook = session.saved() === undefined;
  await resume(plugin);
  let goodAt = Date.now();
  try {
    await poll(settings.pollMs, session.signal, async () => {
      const startedAt = Date.now();
      // In DalamudMCP a reload ends the MCP session. A relative that names no loads may have no sessions either.
      if (plugin.cursors.epoch === undefined) await resume(plugin);
      // Fights first: a change of zone that followed one would otherwise end it before its last rows.
      const recordsFights = await fights.copy();
      for (const ring of RINGS) await copyRing(plugin, ring, recordsFights);
      await copyCapture(plugin, isFirstLook);
      isFirstLook = false;
      goodAt = startedAt;
    });
  } catch (error) {
    if (codeOf(error) === 'upstream_failed') await plugin.record([], { lostAt: goodAt });
    throw error;
  }
}

export const dalamudMcpConnector = defineConnector({
  type: 'dalamud-mcp',
  settings: settingsSchema,
  addressKey: 'url',
  continuity: 'buffered',
  create: (settings) => (session) => follow(settings, session),
  async probe(settings, context) {
    const { tools } = await open(settings, context);
    return `DalamudMCP answers at ${settings.url}, with ${tools.size} tools.`;
  },
});
