import type { EventInput } from '../../../events/event.js';
import { LAYOUT, type PacketFacts, packetEvent, SEGMENT_HEADER_BYTES } from '../../../events/packet.js';
import { paddedId } from '../../act/ffxiv.js';

const IPC_PAYLOAD_OFFSET = 32;
const IPC_TYPE = 3;
const IPC_MARKER = 0x14;
const ENCRYPTION_TYPES = [9, 10];

const segmentType = (segment: Buffer) => segment.readUInt16LE(12);

/** Machina rebuilds segment headers with type 0, so for that type the IPC marker is checked instead. */
function isIpc(segment: Buffer): boolean {
  if (segment.length < IPC_PAYLOAD_OFFSET) return false;
  const type = segmentType(segment);
  return type === IPC_TYPE || (type === 0 && segment.readUInt16LE(16) === IPC_MARKER);
}

export const startsEncryption = (segment: Buffer) => ENCRYPTION_TYPES.includes(segmentType(segment));

/** Encryption covers the IPC header, so an encrypted segment lacks the marker. */
export const isEncrypted = (segment: Buffer) => isIpc(segment) && segment.readUInt16LE(16) !== IPC_MARKER;

/** Builds the event for a segment, whose header must be complete. `facts` come from the enclosing file or bundle. */
export function segmentEvent(segment: Buffer, facts: PacketFacts, timestamp?: number): EventInput {
  const ipc = isIpc(segment);
  const header = {
    layout: LAYOUT.segment,
    opcode: ipc ? segment.readUInt16LE(18) : undefined,
    payloadOffset: ipc ? IPC_PAYLOAD_OFFSET : SEGMENT_HEADER_BYTES,
    sourceId: paddedId(segment.readUInt32LE(4)),
    targetId: paddedId(segment.readUInt32LE(8)),
    length: segment.readUInt32LE(0),
  };
  return packetEvent(segment, Object.assign(header, facts), timestamp);
}

/** Puts a segment header before an IPC message (its 16-byte header and payload) that came without one. */
export function ipcSegment(sourceActor: number, targetActor: number, message: Buffer): Buffer {
  const segment = Buffer.alloc(SEGMENT_HEADER_BYTES + message.length);
  segment.writeUInt32LE(segment.length, 0);
  segment.writeUInt32LE(sourceActor, 4);
  segment.writeUInt32LE(targetActor, 8);
  segment.writeUInt16LE(IPC_TYPE, 12);
  message.copy(segment, SEGMENT_HEADER_BYTES);
  return segment;
}
