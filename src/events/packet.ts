import { KiB } from '../common/limits.js';
import { type EventInput, isData } from './event.js';

export const DIRECTIONS = ['send', 'receive'] as const;
/** From the game client's point of view. */
export type Direction = (typeof DIRECTIONS)[number];

export const CHANNELS = ['zone', 'chat', 'lobby'] as const;
export type Channel = (typeof CHANNELS)[number];

/** The headers that a packet's bytes can begin with. The two `zone_` names are DalamudMCP's. */
export const LAYOUT = {
  raw: 'raw',
  frame: 'link_frame',
  /** Cut from a stream by a protocol, on reading. */
  message: 'message',
  segment: 'ffxiv_segment',
  bundle: 'ffxiv_bundle',
  received: 'zone_received_ipc_header16',
  sent: 'zone_send_call_header32',
} as const;

export const BUNDLE_MAGIC = Buffer.from('5252a041ff5d46e27f2a644d7b99c475', 'hex');
export const BUNDLE_HEADER_BYTES = 40;
export const SEGMENT_HEADER_BYTES = 16;

/** The stand-in client and server addresses used when bundles are forwarded over UDP for Wireshark. */
export const FORWARDER = { client: '127.0.0.11', server: '127.0.0.12' };

export const MAX_NOTE_LENGTH = 500;

/** As base64, this many bytes leave room for the other keys in an event of 256 KiB. */
export const MAX_PACKET_BYTES = 188 * KiB;

/** A packet's metadata: everything except its bytes. */
export type PacketFacts = {
  /** The original size, which exceeds the stored bytes if the packet was truncated. */
  length?: number;
  layout?: string;
  payloadOffset?: number;
  /** Given when the payload does not run to the packet's end, as in a padded Ethernet frame. */
  payloadLength?: number;
  direction?: Direction;
  channel?: Channel;
  opcode?: number;
  sourceId?: string;
  targetId?: string;
  /** The source undid the scrambling of FFXIV 7.2 and later. */
  unscrambled?: boolean;
  /** Why the payload cannot be read, such as `oodle`. */
  opaque?: string;
  /** How many segments an opaque bundle holds. */
  segments?: number;
  note?: string;
  /** The number, from 1, of the file record that completed the packet. */
  frame?: number;
  /** Nanoseconds past the event's millisecond. */
  nanos?: number;
  /** The input gave no usable time, so the event has the time of the previous packet. */
  untimed?: boolean;
  linkType?: number;
  protocol?: string;
  /** An address, with a port if there is one: `10.0.0.1:80`, `[::1]:80`. */
  from?: string;
  to?: string;
  /** Identifies one direction of one TCP connection in a file. */
  stream?: number;
  /** The payload's offset from the first byte seen in its stream. Negative if that byte arrived out of order. */
  streamOffset?: number;
};

export type Packet = PacketFacts & {
  bytes: Buffer;
  length: number;
  layout: string;
  payloadOffset: number;
  /** Of a message: where its length and opcode end. */
  headerLength?: number;
  /** The direction was guessed from the addresses and ports. */
  directionInferred?: true;
};

/** `packetId` is the packet's number within its capture, from 1. */
export type CapturedPacket = Packet & { packetId: number; eventId: number; timestamp: number };

/** Modifies `facts` and uses it as the event's data. Bytes past the limit are cut; `length` keeps the full size. */
export function packetEvent(bytes: Buffer, facts: PacketFacts, timestamp?: number): EventInput {
  const data: PacketFacts & { base64?: string } = facts;
  data.length = Math.max(facts.length ?? 0, bytes.length);
  data.base64 = bytes.toString('base64', 0, MAX_PACKET_BYTES);
  return { type: 'packet', timestamp, data };
}

/** The port of a packet's `from` or `to`, or NaN if it has none. */
export const portOf = (end: string) => Number(/:(\d+)$/.exec(end)?.[1]);

/** Reads pairs of hex digits, which may be set apart by spaces, colons or dashes. */
export function parseHex(text: string): Buffer | undefined {
  const digits = text.replace(/0x|[\s:,-]/gi, '');
  const bytes = Buffer.from(digits, 'hex');
  return bytes.length * 2 === digits.length && !/[^\da-f]/i.test(digits) ? bytes : undefined;
}

function parseBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64');
  // Node silently skips characters that are not base64, which makes the result shorter than expected.
  return bytes.length === Buffer.byteLength(text, 'base64') ? bytes : undefined;
}

const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
const flag = (value: unknown) => value === true || undefined;
const integer = (value: unknown) => (typeof value === 'number' && Number.isSafeInteger(value) ? value : undefined);

function natural(value: unknown): number | undefined {
  const number = integer(typeof value === 'string' && /^(0x[\da-f]+|\d+)$/i.test(value) ? Number(value) : value);
  return number !== undefined && number >= 0 ? number : undefined;
}

function bytesOf({ base64, hex }: Record<string, unknown>): Buffer | undefined {
  if (typeof base64 === 'string') return parseBase64(base64);
  return typeof hex === 'string' ? parseHex(hex) : undefined;
}

const IPC_HEADERS = new Map<unknown, { opcodeAt: number; payloadOffset: number }>([
  [LAYOUT.segment, { opcodeAt: 18, payloadOffset: 32 }],
  [LAYOUT.received, { opcodeAt: 2, payloadOffset: 16 }],
  [LAYOUT.sent, { opcodeAt: 0, payloadOffset: 32 }],
]);

/** Reads the opcode and payload offset from a known FFXIV header, so that producers need not send them. */
function readIpcHeader({ layout, payloadOffset }: Record<string, unknown>, bytes: Buffer): PacketFacts {
  const header = payloadOffset === undefined ? IPC_HEADERS.get(layout) : undefined;
  if (!header || bytes.length < header.payloadOffset) return {};
  return { opcode: bytes.readUInt16LE(header.opcodeAt), payloadOffset: header.payloadOffset };
}

/** Reads a `packet` event's data, ignoring keys of the wrong type. Returns undefined if the bytes are unreadable. */
export function readPacket(data: unknown): Packet | undefined {
  if (!isData(data)) return undefined;
  const bytes = bytesOf(data);
  if (!bytes) return undefined;
  const header = readIpcHeader(data, bytes);
  return {
    bytes,
    length: Math.max(natural(data.length) ?? 0, bytes.length),
    layout: text(data.layout) ?? LAYOUT.raw,
    payloadOffset: natural(data.payloadOffset) ?? header.payloadOffset ?? 0,
    payloadLength: natural(data.payloadLength),
    direction: DIRECTIONS.find((direction) => direction === data.direction),
    channel: CHANNELS.find((channel) => channel === data.channel),
    opcode: natural(data.opcode) ?? header.opcode,
    sourceId: text(data.sourceId),
    targetId: text(data.targetId),
    unscrambled: flag(data.unscrambled),
    opaque: text(data.opaque),
    segments: natural(data.segments),
    note: text(data.note)?.slice(0, MAX_NOTE_LENGTH),
    frame: natural(data.frame),
    nanos: natural(data.nanos),
    untimed: flag(data.untimed),
    linkType: natural(data.linkType),
    protocol: text(data.protocol),
    from: text(data.from),
    to: text(data.to),
    stream: natural(data.stream),
    streamOffset: integer(data.streamOffset),
  };
}
