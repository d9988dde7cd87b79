import { randomBytes } from 'node:crypto';
import { restartableServer } from './restartable.js';

const RING = 512;
const CHUNK = 1 << 20;

/** One game client with the plugin loaded. */
function gameClient(processId) {
  let ring = [];
  const client = {
    id: `DalamudAgentBridge-${processId}`,
    runtimeInstanceId: randomBytes(16).toString('hex'),
    situation: {
      available: true,
      client: { loggedIn: true, territoryType: 132 },
      activeConditions: [],
      character: {
        name: 'Wren Ashdown',
        classJobId: 19,
        level: 90,
        x: 0,
        y: 0,
        z: 0,
        currentHp: 900,
        maxHp: 900,
        statuses: [],
      },
      target: null,
      focusTarget: null,
      party: [],
      nearbyObjects: [],
    },
    say(message, fields = {}) {
      const sequence = (ring.at(-1)?.sequence ?? 0) + 1;
      const observedAtUtc = new Date().toISOString().replace('Z', '4567+00:00');
      ring = [
        ...ring,
        { sequence, observedAtUtc, typeId: 10, typeName: 'Say', sender: 'Wren Ashdown', message, ...fields },
      ].slice(-RING);
    },
    reload() {
      ring = [];
      client.runtimeInstanceId = randomBytes(16).toString('hex');
    },
    readChat(cursor, limit) {
      const newest = ring.at(-1)?.sequence ?? 0;
      if (newest === 0) return { nextCursor: 0, reset: false, entries: [] };
      if (cursor > newest) return { nextCursor: newest, reset: true, entries: ring.slice(0, limit) };
      const entries =
        cursor === undefined ? ring.slice(-limit) : ring.filter(({ sequence }) => sequence > cursor).slice(0, limit);
      return { nextCursor: entries.at(-1)?.sequence ?? newest, reset: cursor < ring[0].sequence - 1, entries };
    },
  };
  return client;
}

function readLog(file, cursor, limit) {
  const path = 'C:\\Users\\private-name\\dalamud.log';
  if (cursor === undefined) {
    return {
      path,
      nextCursor: file.length,
      reset: false,
      truncated: false,
      lines: file.split('\n').filter(Boolean).slice(-limit),
    };
  }
  const reset = cursor > file.length;
  const from = reset ? 0 : cursor;
  const pieces = file.slice(from, from + CHUNK).split('\n');
  const truncated = pieces.pop() !== '';
  const lines = pieces.slice(0, limit);
  const nextCursor = from + lines.reduce((bytes, line) => bytes + line.length + 1, 0);
  return { path, nextCursor, reset, truncated, lines: lines.filter(Boolean) };
}

/** DalamudAgentBridge's HTTP utility. Its log is ASCII, so that characters are bytes. */
export async function agentBridgeStandIn() {
  let cookie = '';

  function answer({ pathname, searchParams }) {
    const [cursor, limit] = ['cursor', 'limit'].map((key) =>
      searchParams.has(key) ? Number(searchParams.get(key)) : undefined,
    );
    if (pathname === '/api/bridges') {
      if (standIn.rawListings.length > 0) return [200, standIn.rawListings.shift()];
      const instances = standIn.clients.map(({ id, runtimeInstanceId }) => ({
        id,
        runtimeInstanceId,
        pluginInternalName: 'DalamudAgentBridge',
        profileAlias: 'primary',
      }));
      return [200, [{ id: 'Other-1', pluginInternalName: 'Other' }, ...instances]];
    }
    const [, id, feed] = /^\/api\/(?:targets\/primary|bridges)\/([^/]+)\/(\w+)$/.exec(pathname) ?? [];
    const client = standIn.clients.find((one) => one.id === id);
    if (!client) return [502, { detail: 'No bridge matches.' }];
    const instead = standIn.intercept(feed, client);
    if (instead) return instead;
    const receipts = {
      chat: () => client.readChat(cursor, Math.min(limit, 500)),
      logs: () => readLog(standIn.log, cursor, Math.min(limit, 1000)),
      situation: () => ({ capturedAtUtc: new Date().toISOString(), ...client.situation }),
    };
    return [200, { success: true, receipt: receipts[feed]() }];
  }

  function respond(request, response) {
    standIn.methods.add(request.method);
    const url = new URL(request.url, server.url);
    if (!url.pathname.startsWith('/api')) {
      return response.writeHead(200, { 'set-cookie': `dab_session=${cookie}; httponly` }).end('<html></html>');
    }
    if (request.headers.origin) return response.writeHead(403).end();
    if (request.headers.cookie !== `dab_session=${cookie}`) return response.writeHead(401).end();
    const [status, body] = answer(url);
    if (status !== 'hang') response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  const server = await restartableServer(respond, () => {
    cookie = randomBytes(32).toString('hex');
  });
  const standIn = {
    ...server,
    clients: [],
    log: '',
    methods: new Set(),
    /** Sent in place of the next lists of bridges. */
    rawListings: [],
    /** Runs before each read, and may answer `[status, body]` in its place. */
    intercept: (_feed, _client) => undefined,
    launch(processId) {
      standIn.clients.push(gameClient(processId));
      return standIn.clients.at(-1);
    },
  };
  return standIn;
}
