import type { Packet } from '../events/packet.js';

const ROW_BYTES = 16;
const PREVIEW_BYTES = 48;

export const toHex = (bytes: Buffer) => bytes.toString('hex').toUpperCase();

/** The payload's original size, before any truncation by the capture. */
export const declaredPayloadLength = (packet: Packet) =>
  Math.max(0, Math.min(packet.payloadLength ?? packet.length, packet.length - packet.payloadOffset));

export const payloadOf = (packet: Packet) =>
  packet.bytes.subarray(packet.payloadOffset, packet.payloadOffset + declaredPayloadLength(packet));

/** The start of the payload in hex, with an ellipsis if there is more. */
export function payloadPreview(packet: Packet): string | undefined {
  const start = payloadOf(packet).subarray(0, PREVIEW_BYTES);
  if (start.length === 0) return undefined;
  return toHex(start) + (declaredPayloadLength(packet) > start.length ? '…' : '');
}

export function split(bytes: Buffer, width: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / width) }, (_, i) => bytes.subarray(i * width, (i + 1) * width));
}

/** A hex dump of bytes that start at `offset`. */
export function hexRows(bytes: Buffer, offset: number) {
  return split(bytes, ROW_BYTES).map((row, index) => ({
    offset: offset + index * ROW_BYTES,
    hex: toHex(row),
    ascii: row.toString('latin1').replace(/[^ -~]/g, '.'),
  }));
}

/** Lists the bytes that differ from `offset` up to `end`. A byte past the end of either buffer is null. */
export function differences(left: Buffer, right: Buffer, offset: number, end: number) {
  const rows = [];
  for (let at = offset; at < end; at++) {
    if (left[at] !== right[at]) rows.push({ offset: at, left: left[at] ?? null, right: right[at] ?? null });
  }
  return rows;
}
