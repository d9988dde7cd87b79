import { AfterlogError, quote } from '../../common/errors.js';
import { joinNotes } from '../../common/text.js';
import type { Capture } from '../../events/capture.js';
import type { CapturedPacket } from '../../events/packet.js';
import { inferDirection } from '../../packets/direction.js';
import type { MessageReader } from '../../packets/framing/message-reader.js';
import type { Protocol } from '../../packets/framing/protocol.js';
import type { Facets } from '../../recorder/facets.js';
import { jsonBytes } from '../results/budget.js';
import type { CallContext } from '../tool.js';
import { Labeler } from './labels.js';
import { type PacketFilter, PacketMatcher } from './packet-filter.js';

export type CaptureContext = Pick<Facets, 'captures' | 'packetCatalog'> & CallContext;

const FRAMES_PER_BATCH = 8192;

/** What a reader could not read, or nothing if it read all. */
export function damageOf({ damage }: MessageReader) {
  const { holes, missingBytes, impossibleLengths, unreadBytes, problems } = damage;
  if (holes + impossibleLengths + unreadBytes === 0) return undefined;
  return { holes, missingBytes, impossibleLengths, unreadBytes, problems };
}

/**
 * Reads, filters, pages and labels the packets of one capture. With a protocol, its messages take the place of the
 * packets, and `packetId` numbers those.
 */
export class OpenedCapture {
  readonly capture: Capture;
  readonly labeler: Labeler;
  readonly protocol: Protocol | undefined;
  readonly #context: CaptureContext;
  /** By flow. */
  readonly #directions = new Map<string, CapturedPacket['direction']>();
  /** Of the latest read. */
  #reader: MessageReader | undefined;
  #isReadToEnd = false;
  #matcher: PacketMatcher | undefined;

  private constructor(capture: Capture, labeler: Labeler, protocol: Protocol | undefined, context: CaptureContext) {
    this.capture = capture;
    this.labeler = labeler;
    this.protocol = protocol;
    this.#context = context;
  }

  /** `framing` is a saved protocol's name, or a protocol. */
  static async open(
    { sessionId, region, framing }: { sessionId: string; region?: string; framing?: string | Protocol },
    context: CaptureContext,
  ) {
    const { opcodes, protocols } = context.packetCatalog;
    const capture = context.captures.get(sessionId);
    const protocol = typeof framing === 'string' ? await protocols.named(framing) : framing;
    return new OpenedCapture(capture, await Labeler.of(opcodes, { region, capture, protocol }), protocol, context);
  }

  /** How many packets or messages there are, as far as the latest read went. */
  get count(): number {
    return this.protocol ? (this.#reader?.count ?? 0) : this.capture.packets;
  }

  async countAll(): Promise<number> {
    // Asking for what follows the last message lets the read start at the latest checkpoint.
    if (this.protocol) for await (const _ of this.batches(Number.MAX_SAFE_INTEGER));
    return this.count;
  }

  layouts(inline?: string) {
    return this.#context.packetCatalog.layouts.catalog({ inline, protocol: this.protocol });
  }

  async packet(packetId: number): Promise<CapturedPacket> {
    if (!this.protocol) return this.#withDirection(this.#context.captures.packet(this.capture, packetId));
    for await (const [message] of this.batches(packetId - 1)) if (message) return message;
    throw new AfterlogError(
      'not_found',
      `There is no message ${packetId}: with the framing ${quote(this.protocol.name)} the capture has ${this.count}, numbered from 1.`,
    );
  }

  /** All packets after a packet id, in order. */
  async *batches(afterId = 0): AsyncGenerator<CapturedPacket[]> {
    const { captures, signal } = this.#context;
    if (this.protocol) {
      for await (const batch of captures.messages.batches(this.capture, this.protocol.framing, { afterId, signal })) {
        [this.#reader, this.#isReadToEnd] = [batch.reader, false];
        yield batch.messages.map((message) => this.#withDirection(message));
      }
      this.#isReadToEnd = true;
      return;
    }
    for (let read = afterId; read < this.capture.packets; ) {
      const packets: CapturedPacket[] = [];
      await this.#scanFrames(read, (packet) => packets.push(packet) < FRAMES_PER_BATCH);
      if (packets.length === 0)
        throw new AfterlogError('not_found', 'The capture was removed while it was being read.');
      read += packets.length;
      yield packets;
    }
  }

  /** Visits the packets that match, until `visit` returns false. */
  async each(filter: PacketFilter & { afterId?: number }, visit: (packet: CapturedPacket) => unknown): Promise<void> {
    const { afterId = 0 } = filter;
    const matcher = new PacketMatcher(filter, this.labeler);
    this.#matcher = matcher;
    const goesOn = (packet: CapturedPacket) => !matcher.matches(packet) || visit(packet) !== false;
    if (!this.protocol) return this.#scanFrames(afterId, goesOn);
    for await (const messages of this.batches(afterId)) if (!messages.every(goesOn)) return;
    if (afterId <= this.count) return;
    throw new AfterlogError(
      'invalid_cursor',
      `afterId ${afterId} is past the last message, ${this.count}. Use the lastId of an earlier result with this framing, or 0.`,
    );
  }

  /**
   * Reads a page of rows, passing over packets that give none. `position` gives the paging keys for the rows that fit in
   * the result. On the last page, `lastId` also moves past the packets that did not match.
   */
  async page<Row extends { packetId: number }>(
    query: PacketFilter & { afterId: number; count: number; maxBytes: number },
    toRow: (packet: CapturedPacket) => Row | undefined,
  ) {
    const rows: Row[] = [];
    let bytes = 0;
    let overflowed = false;
    await this.each(query, (packet) => {
      const row = toRow(packet);
      if (!row) return true;
      overflowed = rows.length >= query.count || bytes > query.maxBytes;
      if (!overflowed) bytes += jsonBytes(rows[rows.push(row) - 1]);
      return !overflowed;
    });
    const position = (shown: Row[]) => {
      const hasMore = overflowed || shown.length < rows.length;
      const lastId = hasMore ? (shown.at(-1)?.packetId ?? query.afterId) : this.count;
      return { lastId, hasMore, count: shown.length };
    };
    return { rows, position };
  }

  /** What a caller must know to trust what was read, as keys of a result. `notes` are the tool's own. */
  remarks(...notes: (string | false | undefined)[]) {
    const damage = this.#reader && damageOf(this.#reader);
    const mayStartCut = this.#reader?.lacksHandshake && this.#reader.framing.delimiter;
    const caveats = [
      damage && !this.#isReadToEnd && `damage covers only what was read: the first ${this.count} messages.`,
      mayStartCut && 'A stream began before the capture, so its first message may lack its start.',
    ];
    const all = [...notes, this.#framingNote(), ...caveats, this.#matcher?.note, this.labeler.regionNote];
    return { damage, note: joinNotes(all) };
  }

  #framingNote(): string | undefined {
    const reader = this.#reader;
    if (!reader) return undefined;
    const { port } = reader.framing;
    if (reader.frames === 0) return `No TCP or UDP payload was found${port ? ` on port ${port}` : ''}.`;
    if (reader.damage.impossibleLengths > 0)
      return 'Some lengths are impossible, so the framing may be wrong. network_capture_discover tells which fit.';
    if (reader.damage.unreadBytes > 0) return 'Some bytes are part of no whole message: see damage.';
    return this.capture.stopReason === null && reader.heldBytes > 0
      ? `${reader.heldBytes} bytes are waiting for the rest of their message.`
      : undefined;
  }

  #scanFrames(afterId: number, visit: (packet: CapturedPacket) => boolean): Promise<void> {
    const { captures, signal } = this.#context;
    return captures.scan(this.capture, { afterId, signal }, (packet) => visit(this.#withDirection(packet)));
  }

  #withDirection(packet: CapturedPacket): CapturedPacket {
    const { direction, from, to } = packet;
    if (direction || !from || !to) return packet;
    const flow = `${from} ${to}`;
    if (!this.#directions.has(flow)) this.#directions.set(flow, inferDirection(from, to, this.protocol?.framing.port));
    packet.direction = this.#directions.get(flow);
    if (packet.direction) packet.directionInferred = true;
    return packet;
  }
}
