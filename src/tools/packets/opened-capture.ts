import type { Capture, CapturedPacket } from '../../recorder/captures/captures.js';
import type { Facets } from '../../recorder/facets.js';
import { jsonBytes } from '../results/budget.js';
import type { CallContext } from '../tool.js';
import { Labeler } from './labels.js';
import { type PacketFilter, packetMatcher } from './packet-filter.js';

export type CaptureContext = Pick<Facets, 'captures' | 'packetCatalog'> & CallContext;

/** Reads, filters and pages the packets of one capture, and labels them with its opcode table. */
export class OpenedCapture {
  readonly capture: Capture;
  readonly labeler: Labeler;
  readonly #context: CaptureContext;

  private constructor(capture: Capture, labeler: Labeler, context: CaptureContext) {
    this.capture = capture;
    this.labeler = labeler;
    this.#context = context;
  }

  static async open({ sessionId, region }: { sessionId: string; region?: string }, context: CaptureContext) {
    const capture = context.captures.get(sessionId);
    return new OpenedCapture(capture, await Labeler.of(context.packetCatalog.opcodes, region, capture), context);
  }

  packet(packetId: number): CapturedPacket {
    return this.#context.captures.packet(this.capture, packetId);
  }

  /** Visits the packets that match, until `visit` returns false. */
  each(filter: PacketFilter & { afterId?: number }, visit: (packet: CapturedPacket) => unknown): Promise<void> {
    const { captures, signal } = this.#context;
    const matches = packetMatcher(filter, this.labeler);
    return captures.scan(
      this.capture,
      { afterId: filter.afterId, signal },
      (packet) => !matches(packet) || visit(packet) !== false,
    );
  }

  /**
   * Reads a page of rows. `position` gives the paging keys for the rows that fit in the result. On the last page,
   * `lastId` also moves past the packets that did not match.
   */
  async page<Row extends { packetId: number }>(
    query: PacketFilter & { afterId: number; count: number; maxBytes: number },
    toRow: (packet: CapturedPacket) => Row,
  ) {
    const rows: Row[] = [];
    let bytes = 0;
    let overflowed = false;
    await this.each(query, (packet) => {
      overflowed = rows.length >= query.count || bytes > query.maxBytes;
      if (!overflowed) bytes += jsonBytes(rows[rows.push(toRow(packet)) - 1]);
      return !overflowed;
    });
    const position = (shown: Row[]) => {
      const hasMore = overflowed || shown.length < rows.length;
      const lastId = hasMore ? (shown.at(-1)?.packetId ?? query.afterId) : this.capture.packets;
      return { lastId, hasMore, count: shown.length };
    };
    return { rows, position };
  }
}
