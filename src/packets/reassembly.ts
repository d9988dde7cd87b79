import { AfterlogError } from '../common/errors.js';
import { MiB } from '../common/limits.js';
import type { Packet } from '../events/packet.js';
import { declaredPayloadLength, payloadOf } from './bytes.js';

const MAX_STREAM_BYTES = 64 * MiB;

/** Orders the payloads of one TCP stream and removes retransmitted bytes. */
export class Reassembly {
  readonly #pieces: { start: number; end: number; bytes: Buffer }[] = [];
  #bytes = 0;

  add(packet: Packet): void {
    const length = declaredPayloadLength(packet);
    if (packet.streamOffset === undefined || length === 0) return;
    this.#bytes += packet.bytes.length;
    if (this.#bytes > MAX_STREAM_BYTES) {
      throw new AfterlogError(
        'limit_exceeded',
        'The stream is over 64 MiB. Read it by packet, or export the capture and follow it in Wireshark.',
      );
    }
    this.#pieces.push({ start: packet.streamOffset, end: packet.streamOffset + length, bytes: payloadOf(packet) });
  }

  /** Returns the captured runs and the holes between them, with offsets from the stream's earliest byte. */
  result() {
    const pieces = this.#pieces.toSorted((a, b) => a.start - b.start);
    const origin = pieces[0]?.start ?? 0;
    const length = pieces.reduce((longest, { end }) => Math.max(longest, end - origin), 0);
    const runs: { offset: number; pieces: Buffer[] }[] = [];
    const holes: { offset: number; bytes: number }[] = [];
    let next = 0;
    for (const { start, bytes } of pieces) {
      const offset = start - origin;
      if (bytes.length === 0 || offset + bytes.length <= next) continue;
      if (offset > next) holes.push({ offset: next, bytes: offset - next });
      if (offset > next || runs.length === 0) runs.push({ offset, pieces: [] });
      runs.at(-1)?.pieces.push(bytes.subarray(Math.max(0, next - offset)));
      next = offset + bytes.length;
    }
    if (next < length) holes.push({ offset: next, bytes: length - next });
    return { length, holes, runs: runs.map(({ offset, pieces }) => ({ offset, bytes: Buffer.concat(pieces) })) };
  }
}
