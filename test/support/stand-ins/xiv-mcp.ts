import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { restartableServer } from './restartable.js';

export const TOKEN = 'ab12'.repeat(12);
export const failure = (text) => ({ content: [{ type: 'text', text }], isError: true });
export const success = (text) => ({ content: [{ type: 'text', text }], isError: false });

const newGame = () => ({
  get_game_status: {
    loggedIn: true,
    character: 'Wren Ashdown',
    territory: { id: 132, name: 'Old Wood' },
    duty: { started: false },
    conditions: [],
  },
  get_character: {
    name: 'Wren Ashdown',
    classJob: { id: 19, name: 'Paladin' },
    level: 90,
    hp: { current: 900, max: 900 },
    position: { x: 0, y: 0, z: 0 },
    statuses: [],
  },
  get_targets: {},
  get_party: { size: 0, members: [] },
  get_nearby_objects: { total: 0, objects: [] },
  get_fates: [],
  get_sales: { notices: [] },
  get_cache_status: { caches: [{ cache: 'retainers', uri: 'xiv://cache/retainers', version: 1 }] },
});

/** The XIV MCP plugin, on the SDK's server. `game` holds each tool's result. */
export async function xivMcpStandIn() {
  const sessions = new Map();

  async function call({ name, arguments: args }) {
    standIn.calls.push(name);
    const instead = await standIn.intercept(name);
    if (instead) return instead;
    const { game } = standIn;
    if (!game.get_game_status.loggedIn && name !== 'get_game_status') return failure('No character is logged in.');
    const isRecent = ({ when }) => Date.parse(when) >= Date.now() - args.since_hours * 3_600_000;
    return success(
      JSON.stringify(name === 'get_sales' ? { notices: game[name].notices.filter(isRecent) } : game[name]),
    );
  }

  async function newSession() {
    const mcp = new Server({ name: 'xiv-mcp', version: '1' }, { capabilities: { tools: {}, resources: {} } });
    // The plugin is not known to have it.
    mcp.removeRequestHandler('ping');
    mcp.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.keys(standIn.game).map((name) => ({ name, inputSchema: { type: 'object' } })),
    }));
    mcp.setRequestHandler(CallToolRequestSchema, ({ params }) => call(params));
    mcp.setRequestHandler(ReadResourceRequestSchema, ({ params: { uri } }) => {
      standIn.calls.push(uri);
      const entries = [{ freshness: { ageMinutes: standIn.calls.length } }];
      return { contents: [{ uri, text: JSON.stringify({ cache: 'retainers', entries, data: standIn.cache }) }] };
    });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: true,
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    await mcp.connect(transport);
    return transport;
  }

  async function respond(request, response) {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end('Unauthorized');
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end('Unknown session');
    const body = request.method === 'POST' ? await json(request) : undefined;
    if (standIn.frozen) return;
    if (body?.method === 'tools/call' && standIn.rawReplies.length > 0) {
      return response.writeHead(200, { 'content-type': 'application/json' }).end(standIn.rawReplies.shift());
    }
    await (sessions.get(id) ?? (await newSession())).handleRequest(request, response, body);
  }

  const server = await restartableServer(respond, () => sessions.clear());
  const standIn = {
    ...server,
    url: `${server.url}/mcp`,
    game: newGame(),
    cache: { ventures: 2 },
    calls: [],
    frozen: false,
    /** Sent in place of the next answers to tool calls. */
    rawReplies: [],
    /** Runs before each tool, and may give a result in its place. */
    intercept: async (_tool) => undefined,
    reload: () => sessions.clear(),
  };
  return standIn;
}
