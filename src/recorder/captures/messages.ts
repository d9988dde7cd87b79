import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { AfterlogError } from '../../common/errors.js';
import { KiB, MiB } from '../../common/limits.js';
import type { Capture } from '../../events/capture.js';
import type { CapturedPacket } from '../../events/packet.js';
import { opensTcpStream } from '../../formats/packets/pcap/dissect.js';
import { type Frame, MessageReader } from '../../packets/framing/message-reader.js';
import type { Protocol } from '../../packets/framing/protocol.js';

/** Frames are read in batches of this many, or of this many bytes. The reader's state is kept after each. */
const BATCH = { frames: 1024, bytes: 2 * MiB };
const LOOK_AHEAD_FRAMES = 64;

interface Frames {
  scan(
    capture: Capture,
    range: { afterId: number; signal?: AbortSignal },
    visit: (frame: Frame) => boolean,
  ): Promise<void>;
}

/** A reader that has read the first `frames` frames. It is only ever copied. */
type Checkpoint = { reading: string; frames: number; reader: MessageReader };

/** Reads a capture as the messages of a protocol. Nothing is stored, so a framing can be corrected at any time. */
export class Messages {
  readonly #captures: Frames;
  readonly #checkpoints = new LRUCache<string, Checkpoint>({
    maxSize: 16 * MiB,
    sizeCalculation: ({ reader }) => 4 * KiB + reader.streamCount * KiB + 2 * reader.heldBytes,
  });

  constructor(captures: Frames) {
    this.#captures = captures;
  }

  /**
   * The messages after a message's number, in batches. Each comes with the reader, which has counted up to its end.
   * While a capture is active, bytes that may yet become a message are left for a later call.
   */
  async *batches(
    capture: Capture,
    framing: Protocol['framing'],
    { afterId = 0, signal }: { afterId?: number; signal?: AbortSignal },
  ): AsyncGenerator<{ messages: CapturedPacket[]; reader: MessageReader }> {
    const reading = JSON.stringify([capture.sessionId, capture.createdAt, capture.deletedPackets, framing]);
    const resumed = this.#latestCheckpoint(reading, afterId, capture.packets);
    const reader = resumed?.reader.copy() ?? new MessageReader(framing);
    const wanted = (messages: Frame[]) => ({ messages: messages.filter(({ packetId }) => packetId > afterId), reader });
    for (let read = resumed?.frames ?? 0; read < capture.packets; ) {
      const { frames, upcoming } = await this.#batchAfter(capture, read, signal);
      const messages = reader.read(frames, upcoming);
      read += frames.length;
      if (upcoming.length === LOOK_AHEAD_FRAMES)
        this.#checkpoints.set(`${reading} ${read}`, { reading, frames: read, reader: reader.copy() });
      yield wanted(messages);
      await setImmediate();
    }
    yield wanted(capture.stopReason === null ? [] : reader.end());
  }

  #latestCheckpoint(reading: string, afterId: number, frames: number): Checkpoint | undefined {
    let latest: Checkpoint | undefined;
    for (const checkpoint of this.#checkpoints.values()) {
      const isUsable =
        checkpoint.reading === reading && checkpoint.reader.count <= afterId && checkpoint.frames <= frames;
      if (isUsable && checkpoint.frames > (latest?.frames ?? 0)) latest = checkpoint;
    }
    return latest;
  }

  async #batchAfter(capture: Capture, afterId: number, signal: AbortSignal | undefined) {
    const [frames, upcoming]: [Frame[], Frame[]] = [[], []];
    let bytes = 0;
    await this.#captures.scan(capture, { afterId, signal }, (packet: Frame) => {
      // TCP flags are not stored as facts, and only a frame at the start of its stream can be a handshake.
      if (packet.streamOffset !== undefined && packet.streamOffset <= 0 && packet.linkType !== undefined)
        packet.opensStream = opensTcpStream(packet.bytes, packet.linkType);
      (frames.length < BATCH.frames && bytes < BATCH.bytes ? frames : upcoming).push(packet);
      bytes += packet.bytes.length;
      return upcoming.length < LOOK_AHEAD_FRAMES;
    });
    if (frames.length > 0) return { frames, upcoming };
    throw new AfterlogError('not_found', 'The capture was removed while it was being read.');
  }
}
