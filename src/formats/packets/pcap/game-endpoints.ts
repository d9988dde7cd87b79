import { FORWARDER, portOf } from '../../../events/packet.js';
import { directionBy, isPublic, type ServerTest } from '../../../packets/direction.js';

const LOBBY_PORT = 54994;
const SERVER_PORTS = [
  [54992, LOBBY_PORT],
  [55006, 55007],
  [55021, 55040],
  [55296, 55551],
] as const;

/** Tests for whether an endpoint is the server, most reliable first. A client's port can be in a server range. */
const SERVER_TESTS: ServerTest[] = [
  (endpoint) => endpoint.startsWith(`${FORWARDER.server}:`),
  (endpoint) => SERVER_PORTS.some(([low, high]) => portOf(endpoint) >= low && portOf(endpoint) <= high),
  isPublic,
];

/** Guesses the direction from the endpoints, for game traffic whose handshake was not captured. */
export const guessDirection = (from: string, to: string) => directionBy(SERVER_TESTS, from, to);

export const onLobbyPort = (from: string, to: string) => portOf(from) === LOBBY_PORT || portOf(to) === LOBBY_PORT;
