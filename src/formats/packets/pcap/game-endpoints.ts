import { type Direction, FORWARDER, portOf } from '../../../events/packet.js';

const LOBBY_PORT = 54994;
const SERVER_PORTS = [
  [54992, LOBBY_PORT],
  [55006, 55007],
  [55021, 55040],
  [55296, 55551],
] as const;

/** Tests for whether an endpoint is the server, most reliable first. A client's port can be in a server range. */
const SERVER_TESTS: ((endpoint: string) => boolean)[] = [
  (endpoint) => endpoint.startsWith(`${FORWARDER.server}:`),
  (endpoint) => SERVER_PORTS.some(([low, high]) => portOf(endpoint) >= low && portOf(endpoint) <= high),
  (endpoint) => !/^(10\.|127\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)/.test(endpoint),
];

/** Guesses the direction from the endpoints, for game traffic whose handshake was not captured. */
export function guessDirection(from: string, to: string): Direction | undefined {
  const decisive = SERVER_TESTS.find((isServer) => isServer(from) !== isServer(to));
  return decisive && (decisive(from) ? 'receive' : 'send');
}

export const onLobbyPort = (from: string, to: string) => portOf(from) === LOBBY_PORT || portOf(to) === LOBBY_PORT;
