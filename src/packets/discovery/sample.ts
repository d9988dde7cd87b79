// The start of a port's traffic, as the bytes that a framing must explain.
import { getOrCreate, sumOf } from '../../common/collections.js';
import { KiB } from '../../common/limits.js';
import type { Packet } from '../../events/packet.js';
import { declaredPayloadLength, payloadOf } from '../bytes.js';
import { streamKeyOf } from '../framing/message-reader.js';
import { Reassembler, runsOf } from '../reassembler.js';

const MAX_STREAMS = 16;
const MAX_BYTES_PER_STREAM = 256 * KiB;
const MAX_FRAMES_PER_STREAM = 1000;
const MAX_RUNS = 32;
const MAX_DATAGRAMS = 2000;

/** Bytes with no hole: a part of a TCP stream, or a datagram. */
export interface Run {
  bytes: Buffer;
  /** Where each of its frames ends, ascending. */
  frameEnds: number[];
  followsHole?: boolean;
}

export class Sample {
  readonly datagrams: Run[] = [];
  readonly #streams = new Map<string, Reassembler>();

  add(frame: Packet): void {
    const bytes = payloadOf(frame);
    if (bytes.length === 0) return;
    if (frame.protocol === 'udp') {
      if (this.datagrams.length < MAX_DATAGRAMS && bytes.length === declaredPayloadLength(frame))
        this.datagrams.push({ bytes, frameEnds: [bytes.length] });
      return;
    }
    const key = streamKeyOf(frame);
    if (this.#streams.size >= MAX_STREAMS && !this.#streams.has(key)) return;
    const stream = getOrCreate(this.#streams, key, () => new Reassembler());
    const held = stream.backlog;
    if (held.bytes < MAX_BYTES_PER_STREAM && held.slices < MAX_FRAMES_PER_STREAM)
      stream.add({ offset: frame.streamOffset ?? held.bytes, bytes });
  }

  /** The longest runs of its streams. */
  takeRuns(): Run[] {
    const runs = [...this.#streams.values()].flatMap((stream) => [...runsOf(stream.takeAll()).entries()]);
    return runs
      .map(([index, slices]) => ({
        followsHole: index > 0,
        bytes: Buffer.concat(slices.map(({ bytes }) => bytes)),
        frameEnds: slices.map(({ offset, bytes }) => offset + bytes.length - (slices[0]?.offset ?? 0)),
      }))
      .sort((a, b) => b.bytes.length - a.bytes.length)
      .slice(0, MAX_RUNS);
  }
}

export const bytesOf = (runs: Run[]) => sumOf(runs, ({ bytes }) => bytes.length);

/** The share of each byte value, never quite 0. */
export function byteShares(runs: Run[]): Float64Array {
  const counts = new Float64Array(256).fill(0.5);
  for (const { bytes } of runs) for (const byte of bytes) counts[byte] = (counts[byte] ?? 0) + 1;
  const total = bytesOf(runs) + 128;
  return counts.map((count) => count / total);
}

/** Pseudo-messages that stand for all bytes before the first real one is seen. */
const PRIOR_MESSAGES = 8;

/**
 * How many bits are saved by predicting each message's first bytes from the messages before it, rather than from all
 * bytes. Headers save many. On random bytes, saving n bits has a chance of about 1 in 2^n.
 */
export function headerBits(messages: Buffer[], length: number, shares: Float64Array): number {
  let total = 0;
  for (let offset = 0; offset < length; offset++) {
    const counts = new Uint32Array(256);
    let [seen, bits] = [0, 0];
    for (const message of messages) {
      const byte = message[offset];
      if (byte === undefined) continue;
      const share = shares[byte] ?? 1;
      bits += Math.log2(((counts[byte] ?? 0) + PRIOR_MESSAGES * share) / (seen++ + PRIOR_MESSAGES) / share);
      counts[byte] = (counts[byte] ?? 0) + 1;
    }
    total += Math.max(0, bits);
  }
  return total;
}
