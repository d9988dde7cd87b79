import type { ToolResult } from '../../../tools/catalog.js';
import { callTool, MAX_RESULT } from '../../api.js';
import type { Scope } from '../scope.js';

const READ_BYTES = 65_536;

export interface PacketBytes {
  packet: Extract<ToolResult<'network_capture_read'>, { packetId: number }>;
  header: number[];
  payload: number[];
  /** What follows the payload, such as Ethernet's padding. */
  trailer: number[];
  /** The payload's size before the capture cut it. */
  payloadLength: number;
}

export const bytesOf = (text: string) => text.match(/../g)?.map((pair) => Number.parseInt(pair, 16)) ?? [];

/** Reads all of a packet, however many calls that takes. */
export async function readPacket(args: Scope['args'], packetId: number, signal: AbortSignal): Promise<PacketBytes> {
  for (let offset = 0, hex = ''; ; ) {
    const page = await callTool(
      'network_capture_read',
      { ...args, ...MAX_RESULT, packetId, offset, count: READ_BYTES },
      signal,
    );
    hex += page.hex;
    if (page.nextOffset === null && 'packetId' in page) return split(page, bytesOf(hex));
    offset += page.count;
  }
}

function split(packet: PacketBytes['packet'], bytes: number[]): PacketBytes {
  const { payloadOffset: start, declaredLength, payloadLength = declaredLength } = packet;
  const end = Math.max(start, Math.min(start + payloadLength, declaredLength));
  const [header, payload, trailer] = [bytes.slice(0, start), bytes.slice(start, end), bytes.slice(end)];
  return { packet, header, payload, trailer, payloadLength: end - start };
}

const isCutAt = ({ payload, payloadLength }: PacketBytes, at: number) => at >= payload.length && at < payloadLength;

function offsetsWhere(length: number, holds: (at: number) => boolean): number[] {
  return Array.from({ length }, (_, at) => at).filter(holds);
}

/** The payloads are laid side by side, whatever the size of their headers. A byte that was not captured cannot differ. */
export function compare(left: PacketBytes, right: PacketBytes) {
  const differing = (part: 'header' | 'trailer') =>
    offsetsWhere(Math.max(left[part].length, right[part].length), (at) => left[part][at] !== right[part][at]);
  const length = Math.max(left.payloadLength, right.payloadLength);
  const captured = Math.max(left.payload.length, right.payload.length);
  const isUnknown = (at: number) => isCutAt(left, at) || isCutAt(right, at);
  return {
    header: differing('header'),
    trailer: differing('trailer'),
    payload: offsetsWhere(captured, (at) => !isUnknown(at) && left.payload[at] !== right.payload[at]),
    unknown: offsetsWhere(captured, isUnknown).length + length - captured,
  };
}

/** Joins ascending offsets that follow each other. */
export function rangesOf(offsets: number[]) {
  const ranges: { first: number; last: number }[] = [];
  for (const at of offsets) {
    const range = ranges.at(-1);
    if (range?.last === at - 1) range.last = at;
    else ranges.push({ first: at, last: at });
  }
  return ranges;
}
