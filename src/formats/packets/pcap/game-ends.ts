import { type Direction, FORWARDER, portOf } from '../../../events/packet.js';

const LOBBY_PORT = 54994;
const SERVER_PORTS = [
  [54992, LOBBY_PORT],
  [55006, 55007],
  [55021, 55040],
  [55296, 55551],
] as const;

/** Signs that an end is the server, the surest first. A client's port may well lie in a server's range. */
const SERVER_SIGNS: ((end: string) => boolean)[] = [
  (end) => end.startsWith(`${FORWARDER.server}:`),
  (end) => SERVER_PORTS.some(([low, high]) => portOf(end) >= low && portOf(end) <= high),
  (end) => !/^(10\.|127\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)/.test(end),
];

/** The direction of game traffic whose handshake was not seen, if its ends give it away. */
export function guessDirection(from: string, to: string): Direction | undefined {
  const telling = SERVER_SIGNS.find((isServer) => isServer(from) !== isServer(to));
  return telling && (telling(from) ? 'receive' : 'send');
}

export const onLobbyPort = (from: string, to: string) => portOf(from) === LOBBY_PORT || portOf(to) === LOBBY_PORT;
