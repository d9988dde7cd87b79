import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { restartableServer } from './restartable.js';

const RING_SIZES = { events: 2000, chat: 1000, log: 1000, push: 2000 };
const TOOLS_PER_PAGE = 100;
const LOG_PAGE_CHARACTERS = 64_000;

const freshLoad = () => ({
  streamId: randomUUID(),
  events: [],
  chat: [],
  log: [],
  push: [],
  fights: [],
  archives: [],
  pendingWrites: 0,
  droppedPackets: 0,
  invalidPackets: 0,
  capture: null,
});
const head = (ring) => ring.at(-1)?.id ?? 0;
const after = (ring, afterId = 0) => ring.filter(({ id }) => id > afterId);
const upTo = (ring, before = Infinity) => ring.filter(({ timestamp }) => timestamp <= before);
const pascalCased = ({ id, timestamp, type, data }) => ({ Id: id, Timestamp: timestamp, Type: type, Data: data });

function toolsOf(load, lowerCase) {
  const {
    streamId,
    events,
    chat,
    log,
    push,
    fights,
    archives,
    pendingWrites,
    droppedPackets,
    invalidPackets,
    capture,
  } = load;
  const cased = lowerCase ? (row) => row : pascalCased;
  return {
    query_events: ({ count, before }) => ({ events: upTo(events, before).slice(-count).reverse().map(cased) }),
    ...(!lowerCase && {
      events_wait: ({ afterId, count }) => ({
        lastId: head(events),
        events: after(events, afterId).slice(0, count).map(cased),
      }),
      get_chat_log: ({ afterId, count, before }) => ({
        streamId,
        lastId: head(chat),
        lines: upTo(after(chat, afterId), before).slice(-count),
      }),
      get_dalamud_log({ afterId, count }) {
        let room = LOG_PAGE_CHARACTERS;
        const fits = (line) => {
          room -= JSON.stringify(line).length;
          return room >= 0;
        };
        const lines = after(log, afterId).slice(0, count).filter(fits);
        return { streamId, lastId: head(log), lines, hasMore: lines.length < after(log, afterId).length };
      },
    }),
    query_push_data: ({ count }) => ({ entries: push.slice(-count).reverse() }),
    plugin_data_poll: () => ({ entries: [] }),
    combat_recording_status: () => ({
      enabled: fights.length > 0,
      pausedByMutationGate: false,
      activeEncounterId: fights.find(({ encounter }) => !encounter.endedAt)?.encounter.id,
      retainedEncounters: fights.length,
      archive: { pendingWrites, savedFiles: archives.length },
      droppedPackets,
      invalidPackets,
    }),
    combat_recording_list: () => ({
      encounters: fights.map(({ encounter }) => encounter),
      archives: archives.map(({ encounter: { id, endedAt } }) => ({ encounterId: id, endedAt })).reverse(),
    }),
    combat_recording_read({ encounterId, afterId, count }) {
      const { encounter, rows } = [...fights, ...archives].find((fight) => fight.encounter.id === encounterId);
      const page = after(rows, afterId).slice(0, count);
      return { encounter, events: page, lastId: head(page) || afterId, hasMore: after(rows, afterId).length > count };
    },
    network_capture_start: () => ({}),
    network_capture_status: () => ({ capture: capture && { ...capture, packets: capture.packets.length } }),
    network_capture_read({ packetId, offset, count }) {
      const { bytes, ...facts } = capture.packets[packetId - 1];
      const nextOffset = offset + count < bytes.length ? offset + count : null;
      return { ...facts, packetId, hex: bytes.toString('hex', offset, offset + count).toUpperCase(), nextOffset };
    },
  };
}

/** DalamudMCP's server, with its rings, its paged catalog, and sessions that end with the listener. */
export async function dalamudMcpStandIn({ token = undefined, lowerCase = false, logsRequests = false } = {}) {
  const sessions = new Map();
  const plugin = { load: freshLoad(), calls: [], called: new Set(), looks: 0, spoiled: new Map() };
  let clock = 1_790_000_000_000;

  function add(name, row) {
    const ring = plugin.load[name];
    if (ring.push({ id: head(ring) + 1, timestamp: clock++, ...row }) > RING_SIZES[name]) ring.shift();
  }

  function trace(text) {
    if (logsRequests) add('log', { level: 'Information', source: 'DalamudMCP', message: `[DalamudMCP] [mcp] ${text}` });
  }

  async function openSession() {
    const server = new Server({ name: 'dalamud-mcp', version: '1.0.0' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const others = Array.from({ length: 150 }, (_, index) => `game_tool_${index}`);
      const names = [...others, ...Object.keys(toolsOf(plugin.load, lowerCase))];
      const end = Number(params?.cursor ?? 0) + TOOLS_PER_PAGE;
      const tools = names
        .slice(end - TOOLS_PER_PAGE, end)
        .map((name) => ({ name, inputSchema: name === others[0] ? {} : { type: 'object' } }));
      return { tools, nextCursor: end < names.length ? String(end) : undefined };
    });
    server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args } }, { requestId }) => {
      trace(`-> tools/call id=${requestId} tool=${name}`);
      plugin.calls.push(name);
      plugin.called.add(name);
      if (name === 'network_capture_status') plugin.looks++;
      const text = plugin.spoiled.get(name) ?? JSON.stringify(toolsOf(plugin.load, lowerCase)[name](args));
      plugin.spoiled.delete(name);
      trace('<- tools/call ok in 0ms');
      return { content: [{ type: 'text', text }] };
    });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: true,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await server.connect(transport);
    return transport;
  }

  const server = await restartableServer(
    async (request, response) => {
      const id = request.headers['mcp-session-id'];
      if (token && request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
      if (id && !sessions.has(id)) return response.writeHead(404).end('{"error":"session_not_found"}');
      await (sessions.get(id) ?? (await openSession())).handleRequest(request, response);
    },
    () => sessions.clear(),
  );

  return Object.assign(plugin, server, {
    url: `${server.url}/mcp`,
    add,
    trace,
    /** The lower-case relative is not known to have sessions that a reload could end. */
    reload() {
      if (!lowerCase) sessions.clear();
      plugin.load = freshLoad();
    },
  });
}
