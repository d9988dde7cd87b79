import { MiB } from '../../common/limits.js';
import { readVarint, varintBytes } from '../fields.js';

export const NUMBER_TYPES = ['u8', 'u16', 'u16be', 'u32', 'u32be', 'varint'] as const;
export type NumberType = (typeof NUMBER_TYPES)[number];

/** A varint counts as one byte in offsets, and moves what follows it by however many more it takes. */
export const WIDTHS: Record<NumberType, number> = { u8: 1, u16: 2, u16be: 2, u32: 4, u32be: 4, varint: 1 };

/** The most that Minecraft allows, and far more than a game sends at once. */
export const DEFAULT_MAX_MESSAGE_BYTES = 2 * MiB;

/** How bytes are cut into messages: by a length field, by a delimiter, or not at all. */
export interface Framing {
  lengthOffset?: number;
  lengthType?: NumberType;
  lengthAdjust?: number;
  /** In hex. */
  delimiter?: string;
  datagram?: boolean;
  opcodeOffset?: number;
  opcodeType?: NumberType;
  maxMessageBytes?: number;
}

/** The bytes end before the size can be told. */
export const INCOMPLETE = 0;
/** The size is less than the header that holds it, or over the limit. */
export const IMPOSSIBLE = -1;

/** Undefined if the bytes end first, and Infinity for a varint that is too long. */
export function readNumber(bytes: Buffer, at: number, type: NumberType): number | undefined {
  if (at + WIDTHS[type] > bytes.length) return undefined;
  switch (type) {
    case 'u8':
      return bytes[at];
    case 'u16':
      return bytes.readUInt16LE(at);
    case 'u16be':
      return bytes.readUInt16BE(at);
    case 'u32':
      return bytes.readUInt32LE(at);
    case 'u32be':
      return bytes.readUInt32BE(at);
    case 'varint':
      return readVarint(bytes, at);
  }
}

export const endOf = (bytes: Buffer, at: number, type: NumberType) =>
  at + (type === 'varint' ? varintBytes(bytes, at) : WIDTHS[type]);

/** The size of the message that starts at `start`, by its length field: or `INCOMPLETE`, or `IMPOSSIBLE`. */
export function sizeAt(bytes: Buffer, start: number, framing: Framing): number {
  const { lengthOffset = 0, lengthType = 'u8', lengthAdjust = 0 } = framing;
  const value = readNumber(bytes, start + lengthOffset, lengthType);
  if (value === undefined) return INCOMPLETE;
  const rest = value + lengthAdjust;
  const size = endOf(bytes, start + lengthOffset, lengthType) - start + rest;
  return rest < 0 || size > (framing.maxMessageBytes ?? DEFAULT_MAX_MESSAGE_BYTES) ? IMPOSSIBLE : size;
}

/** Where a header offset lies in this message. */
export function placeOf(message: Buffer, offset: number, { lengthOffset = 0, lengthType }: Framing): number {
  return lengthType === 'varint' && offset > lengthOffset ? offset + varintBytes(message, lengthOffset) - 1 : offset;
}

/** Undefined for a message too short to have one, such as a keep-alive. */
export function opcodeOf(message: Buffer, framing: Framing): number | undefined {
  const { opcodeOffset = 0, opcodeType } = framing;
  const opcode = opcodeType && readNumber(message, placeOf(message, opcodeOffset, framing), opcodeType);
  return opcode === Infinity ? undefined : opcode;
}

/** Where the later of the length and the opcode ends. */
export function headerBytesOf(message: Buffer, framing: Framing): number {
  const { lengthOffset = 0, lengthType, opcodeOffset = 0, opcodeType } = framing;
  return Math.max(
    lengthType ? endOf(message, lengthOffset, lengthType) : 0,
    opcodeType ? endOf(message, placeOf(message, opcodeOffset, framing), opcodeType) : 0,
  );
}
