import { MiB } from '../../../common/limits.js';

/** A record that claims more than this is damaged: no capture tool writes one. */
export const MAX_RECORD_BYTES = 16 * MiB;

export interface ByteOrder {
  u16(bytes: Buffer, at: number): number;
  u32(bytes: Buffer, at: number): number;
  i64(bytes: Buffer, at: number): bigint;
}

export const BYTE_ORDERS: ByteOrder[] = [
  {
    u16: (bytes, at) => bytes.readUInt16LE(at),
    u32: (bytes, at) => bytes.readUInt32LE(at),
    i64: (bytes, at) => bytes.readBigInt64LE(at),
  },
  {
    u16: (bytes, at) => bytes.readUInt16BE(at),
    u32: (bytes, at) => bytes.readUInt32BE(at),
    i64: (bytes, at) => bytes.readBigInt64BE(at),
  },
];
