import type { Packet } from '../events/packet.js';

const ROW_BYTES = 16;
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export type Endian = 'little' | 'big';
export type Value = number | string | boolean | Value[];

/** A value, or the reason why it is unavailable. Bytes that were not captured are never read as zero. */
export type FieldValue = { available: true; value: Value } | { available: false; reason: string };

export const available = (value: Value): FieldValue => ({ available: true, value });
export const unavailable = (reason: string): FieldValue => ({ available: false, reason });

export const toHex = (bytes: Buffer) => bytes.toString('hex').toUpperCase();

/** The payload's original size, before any truncation by the capture. */
export const declaredPayloadLength = (packet: Packet) =>
  Math.max(0, Math.min(packet.payloadLength ?? packet.length, packet.length - packet.payloadOffset));

export const payloadOf = (packet: Packet) =>
  packet.bytes.subarray(packet.payloadOffset, packet.payloadOffset + declaredPayloadLength(packet));

export function readInteger(bytes: Buffer, signed: boolean, endian: Endian): bigint {
  const append = (value: bigint, byte: number) => (value << 8n) | BigInt(byte);
  const value = endian === 'big' ? bytes.reduce(append, 0n) : bytes.reduceRight(append, 0n);
  return signed ? BigInt.asIntN(bytes.length * 8, value) : value;
}

/** Reads a float of 4 or 8 bytes. NaN and infinities are returned as strings, since JSON cannot hold them. */
export function readFloat(bytes: Buffer, endian: Endian): number | string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const value = bytes.length === 4 ? view.getFloat32(0, endian === 'little') : view.getFloat64(0, endian === 'little');
  return Number.isFinite(value) ? value : String(value);
}

/** UTF-8 up to the first zero byte. */
export function readText(bytes: Buffer): FieldValue {
  const end = bytes.indexOf(0);
  try {
    return available(utf8.decode(end < 0 ? bytes : bytes.subarray(0, end)));
  } catch {
    return unavailable('invalid_utf8');
  }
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
