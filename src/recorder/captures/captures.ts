import { AfterlogError, quote } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import type { Capture, CaptureSummary } from '../../events/capture.js';
import type { RecordedEvent } from '../../events/event.js';
import { type CapturedPacket, readPacket } from '../../events/packet.js';
import { PcapngWriter } from '../../packets/pcapng-writer.js';
import { select } from '../../query/filter.js';
import type { ArchiveRecord } from '../../store/tables/archive-table.js';
import type { Dependencies } from '../dependencies.js';
import { Messages } from './messages.js';

const EVERY_PACKET = select({});
const EXPORT_PIECE_BYTES = 4 * MiB;

// The cast is safe: only the capture stage writes the summary of an archive in this category.
const toCapture = ({ id, pinned, count, deleted, summary }: ArchiveRecord): Capture => ({
  ...(summary as CaptureSummary),
  packets: count,
  deletedPackets: deleted || undefined,
  sessionId: id,
  pinned,
});

function toPacket({ id, timestamp, data }: RecordedEvent, packetId: number): CapturedPacket {
  const packet = readPacket(data);
  if (!packet) throw new AfterlogError('corrupt_data', `Packet ${packetId} has lost its bytes. Run afterlog verify.`);
  return Object.assign(packet, { packetId, eventId: id, timestamp });
}

/** Reads captures, active or finished. */
export class Captures {
  readonly messages = new Messages(this);
  readonly #archives: Dependencies['archives'];

  constructor({ archives }: Dependencies) {
    this.#archives = archives;
  }

  /** Newest first. */
  list(): Capture[] {
    return this.#archives
      .list('captures')
      .map(toCapture)
      .sort((a, b) => b.createdAt - a.createdAt);
  }

  get(sessionId: string): Capture {
    const record = this.#archives.get(sessionId);
    if (record?.category === 'captures') return toCapture(record);
    const message = `Unknown/replaced capture ${quote(sessionId)}. Retention may have removed it; network_capture_status lists those that exist.`;
    throw new AfterlogError('not_found', message);
  }

  packet({ sessionId, packets }: Capture, packetId: number): CapturedPacket {
    const event = packetId >= 1 ? this.#archives.at(sessionId, EVERY_PACKET, packetId - 1) : undefined;
    if (event) return toPacket(event, packetId);
    throw new AfterlogError(
      'not_found',
      `There is no packet ${packetId}: the capture has ${packets}, numbered from 1.`,
    );
  }

  /** Visits the packets after a packet id, in order, until `visit` returns false. */
  async scan(
    capture: Capture,
    { afterId = 0, signal }: { afterId?: number; signal?: AbortSignal },
    visit: (packet: CapturedPacket) => boolean,
  ): Promise<void> {
    if (afterId > capture.packets) {
      throw new AfterlogError(
        'invalid_cursor',
        `afterId ${afterId} is past the last packet, ${capture.packets}. Use the lastId of an earlier result, or 0.`,
      );
    }
    const afterEventId = afterId > 0 ? this.packet(capture, afterId).eventId : 0;
    let packetId = afterId;
    await this.#archives.scan(
      capture.sessionId,
      EVERY_PACKET,
      { afterId: afterEventId, signal },
      (event) => ++packetId <= capture.packets && visit(toPacket(event, packetId)),
    );
  }

  /** The capture as a pcapng file, in pieces. An unknown id throws at once. */
  export(sessionId: string): AsyncIterable<Uint8Array> {
    return this.#pcapng(this.get(sessionId));
  }

  async *#pcapng(capture: Capture): AsyncGenerator<Buffer> {
    const writer = new PcapngWriter();
    yield writer.header();
    for (let afterId = 0; afterId < capture.packets; ) {
      const blocks: Buffer[] = [];
      let bytes = 0;
      await this.scan(capture, { afterId }, (packet) => {
        const block = writer.packet(packet, packet.timestamp);
        blocks.push(block);
        bytes += block.length;
        return bytes < EXPORT_PIECE_BYTES;
      });
      if (blocks.length === 0)
        throw new AfterlogError('not_found', 'The capture was removed while it was being exported.');
      afterId += blocks.length;
      yield Buffer.concat(blocks);
    }
  }
}
