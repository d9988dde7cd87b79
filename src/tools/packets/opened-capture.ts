import type { Capture, CapturedPacket } from '../../recorder/captures/captures.js';
import type { Facets } from '../../recorder/facets.js';
import { jsonBytes } from '../results/budget.js';
import type { CallContext } from '../tool.js';
import { matcher, type PacketFilter } from './packet-filter.js';
import { Naming } from './views.js';

export type Means = Pick<Facets, 'captures' | 'packetCatalog'> & CallContext;

/** A capture, with the names of its opcodes. */
export class OpenedCapture {
  readonly capture: Capture;
  readonly naming: Naming;
  readonly #means: Means;

  private constructor(capture: Capture, naming: Naming, means: Means) {
    this.capture = capture;
    this.naming = naming;
    this.#means = means;
  }

  static async open(
    { sessionId, region }: { sessionId: string; region?: string },
    means: Means,
  ): Promise<OpenedCapture> {
    const capture = means.captures.get(sessionId);
    return new OpenedCapture(capture, await Naming.of(means.packetCatalog.opcodes, region, capture), means);
  }

  packet(packetId: number): CapturedPacket {
    return this.#means.captures.packet(this.capture, packetId);
  }

  /** Visits the packets that match, until `visit` returns false. */
  each(filter: PacketFilter & { afterId?: number }, visit: (packet: CapturedPacket) => unknown): Promise<void> {
    const { captures, signal } = this.#means;
    const matches = matcher(filter, this.naming);
    return captures.scan(
      this.capture,
      { afterId: filter.afterId, signal },
      (packet) => !matches(packet) || visit(packet) !== false,
    );
  }

  /** `position` is right for however many of the rows a reply takes, and moves past packets that did not match. */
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
    const position = (taken: Row[]) => {
      const hasMore = overflowed || taken.length < rows.length;
      const lastId = hasMore ? (taken.at(-1)?.packetId ?? query.afterId) : this.capture.packets;
      return { lastId, hasMore, count: taken.length };
    };
    return { rows, position };
  }
}
