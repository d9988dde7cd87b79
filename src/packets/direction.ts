import { type Direction, portOf } from '../events/packet.js';

/** Whether an address and port look like a server's. */
export type ServerTest = (endpoint: string) => boolean;

/** Linux gives clients their ports from here up, and the other systems from 49152. */
const FIRST_EPHEMERAL_PORT = 32_768;
const LOCAL_ADDRESS =
  /^(10\.|127\.|0\.|169\.254\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|\[(::1\]|f[cd]..:|fe80:))/;

export const isPublic: ServerTest = (endpoint) => !LOCAL_ADDRESS.test(endpoint);

/** The first test that tells the two ends apart decides. */
export function directionBy(tests: ServerTest[], from: string, to: string): Direction | undefined {
  const decisive = tests.find((isServer) => isServer(from) !== isServer(to));
  return decisive && (decisive(from) ? 'receive' : 'send');
}

/** For UDP, and for TCP whose handshake was not captured. The two ways of a flow always get opposite directions. */
export function inferDirection(from: string, to: string, serverPort?: number): Direction | undefined {
  const lowerPort = Math.min(portOf(from), portOf(to));
  return directionBy(
    [
      (endpoint) => portOf(endpoint) === serverPort,
      (endpoint) => portOf(endpoint) < FIRST_EPHEMERAL_PORT,
      isPublic,
      (endpoint) => portOf(endpoint) === lowerPort,
    ],
    from,
    to,
  );
}
