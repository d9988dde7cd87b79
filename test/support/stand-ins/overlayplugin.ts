import { WebSocketServer } from 'ws';
import { restartableServer } from './restartable.js';

/** OverlayPlugin's WebSocket server: no greeting, no answer to `subscribe`, and cached events sent on each one. */
export async function overlayPluginStandIn() {
  const subscriptions = new Map();
  const cached = new Map();
  const plugin = { combatants: [], calls: new Set(), frozen: false, sockets: new Set() };

  function answer(socket, { call, events, rseq }) {
    plugin.calls.add(call);
    if (plugin.frozen) return;
    if (call === 'getVersion') socket.send(JSON.stringify({ version: '0.19.0', rseq }));
    if (call === 'getCombatants') socket.send(JSON.stringify({ combatants: plugin.combatants, rseq }));
    if (call !== 'subscribe') return;
    subscriptions.set(socket, events);
    for (const type of events) if (cached.has(type)) socket.send(JSON.stringify(cached.get(type)));
  }

  const server = await restartableServer(undefined, (http) =>
    new WebSocketServer({ server: http }).on('connection', (socket, { url }) => {
      plugin.sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => plugin.sockets.delete(socket) && subscriptions.delete(socket));
      if (url === '/ws') socket.on('message', (text) => answer(socket, JSON.parse(text)));
    }),
  );

  function emit(message) {
    if (message.type !== 'LogLine' && message.type !== 'CombatData') cached.set(message.type, message);
    for (const [socket, types] of subscriptions) if (types.includes(message.type)) socket.send(JSON.stringify(message));
  }

  return Object.assign(plugin, server, {
    url: `${server.url.replace('http', 'ws')}/ws`,
    subscriptions,
    emit,
    log: (rawLine) => emit({ type: 'LogLine', line: rawLine.split('|'), rawLine }),
    sendRaw(frame) {
      for (const socket of plugin.sockets) socket.send(frame, { binary: false });
    },
  });
}
