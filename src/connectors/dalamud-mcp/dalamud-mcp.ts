import { z } from 'zod';
import { poll } from '../../common/async.js';
import { codeOf } from '../../common/errors.js';
import { type ConnectorContext, type ConnectorSession, defineConnector, gapEvent } from '../connector.js';
import { openMcpSession } from '../net/mcp-session.js';
import { sourceFailure } from '../net/peer.js';
import { secretSetting } from '../runtime/secrets.js';
import { identity, pollSetting, timeoutSetting, urlSetting } from '../settings.js';
import { copyCapture } from './capture.js';
import { DalamudMcpClient } from './client.js';
import { FightCopier } from './fights.js';
import { OwnRequests } from './own-requests.js';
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

/** The newest row's id: 0 if the ring buffer is empty, and undefined if the row has no id. */
const newestId = z
  .array(z.object({ id: z.number(), Id: z.number() }).partial().catch({}))
  .transform(([row = { id: 0 }]) => row.id ?? row.Id);
const eventsHead = z.object({ events: newestId }).transform(({ events }) => events);
const pushHead = z.object({ entries: newestId }).transform(({ entries }) => entries);

async function open(settings: Settings, context: ConnectorContext, ownRequests?: OwnRequests) {
  const url = new URL(settings.url).pathname === '/' ? new URL('/mcp', settings.url).href : settings.url;
  const tokenRemedy = 'Set "token" to the one in the settings of the plugin.';
  const onSend = ownRequests?.add.bind(ownRequests);
  const mcp = await openMcpSession({ ...settings, url, who: 'DalamudMCP', tokenRemedy, onSend }, context);
  const tools = await mcp.toolNames();
  if (tools.has('events_wait') || tools.has('query_events')) return { mcp, tools };
  throw sourceFailure(`${url} has no event tools. Check that it is DalamudMCP, and a recent version.`);
}

async function detectReload(plugin: DalamudMcpClient): Promise<{ epoch?: string; reloaded: boolean }> {
  const { cursors } = plugin;
  const log = await plugin.call('get_dalamud_log', { count: 1 }, headReply);
  if (!log && plugin.tools.has('get_dalamud_log')) throw sourceFailure('DalamudMCP did not say which load it is.');
  const chat = await plugin.call('get_chat_log', { count: 1 }, headReply);
  const epoch = log?.streamId ?? chat?.streamId;
  if (epoch && cursors.epoch) return { epoch, reloaded: epoch !== cursors.epoch };

  // Without a stream id, a reload can be detected only while the new ids are still below the saved cursors.
  const heads = {
    events: await plugin.call('query_events', { count: 1 }, eventsHead),
    push: await plugin.call('query_push_data', { count: 1 }, pushHead),
  };
  const isBehind = (head: number | undefined, cursor = 0) => head !== undefined && head < cursor;
  const reloaded =
    isBehind(heads.events, cursors.events) ||
    isBehind(heads.push, cursors.push) ||
    isBehind(chat?.lastId, cursors.chat);
  return { epoch, reloaded };
}

/** Records a gap for a reload or an outage since the last connection. `copyRing` detects overflows from row ids. */
async function resume(plugin: DalamudMcpClient): Promise<void> {
  const { epoch, reloaded } = await detectReload(plugin);
  const { lostAt, readAt } = plugin.cursors;
  const span = { from: lostAt ?? readAt, to: Date.now() };
  const resumed = { epoch, lostAt: undefined };
  if (reloaded) {
    const gap = gapEvent({ reason: 'DalamudMCP was reloaded, which emptied its buffers.', ...span });
    return plugin.record([gap], { ...resumed, events: 0, chat: 0, log: 0, push: 0, lostPackets: 0 });
  }
  const reason = 'DalamudMCP did not answer. It collects no events or chat while it is not listening.';
  return plugin.record(lostAt === undefined ? [] : [gapEvent({ reason, ...span })], resumed);
}

async function follow(settings: Settings, session: ConnectorSession, ownRequests: OwnRequests): Promise<void> {
  const { mcp, tools } = await open(settings, session, ownRequests);
  const plugin = new DalamudMcpClient(mcp, tools, session, ownRequests);
  const fights = new FightCopier(plugin);
  let isFirstPoll = session.saved() === undefined;
  await resume(plugin);
  let lastSuccessAt = Date.now();
  try {
    await poll(settings.pollMs, session.signal, async () => {
      const startedAt = Date.now();
      // A reload normally ends the MCP session. A build without stream ids may lack sessions too, so check every poll.
      if (plugin.cursors.epoch === undefined) await resume(plugin);
      // Copy fights first. Otherwise a later zone change would end a fight before its last rows were stored.
      const recordsFights = await fights.copy();
      for (const ring of RINGS) await copyRing(plugin, ring, recordsFights);
      await copyCapture(plugin, isFirstPoll);
      isFirstPoll = false;
      lastSuccessAt = startedAt;
    });
  } catch (error) {
    if (codeOf(error) === 'upstream_failed') await plugin.record([], { lostAt: lastSuccessAt });
    throw error;
  }
}

export const dalamudMcpConnector = defineConnector({
  type: 'dalamud-mcp',
  settings: settingsSchema,
  addressKey: 'url',
  continuity: 'buffered',
  create(settings) {
    const ownRequests = new OwnRequests();
    return (session) => follow(settings, session, ownRequests);
  },
  async probe(settings, context) {
    const { tools } = await open(settings, context);
    return `DalamudMCP answers at ${settings.url}, with ${tools.size} tools.`;
  },
});
