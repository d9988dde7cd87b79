import { KiB, MiB } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import type { Direction } from '../../../events/packet.js';
import type { StreamSlice } from '../../../packets/reassembler.js';
import type { CaptureReport } from '../capture-report.js';
import { containsBundle } from '../ffxiv/bundle.js';
import { reportUnread } from '../ffxiv/bundle-stream.js';
import type { GameConnection } from '../ffxiv/connection.js';
import { Coverage } from './coverage.js';
import { TCP_FLAG, type TcpHeader } from './dissect.js';
import { guessDirection } from './game-endpoints.js';
import { GameStream } from './game-stream.js';

const MAX_OPEN_HOLES = 256;
/** A stream with no bundle in this many bytes is taken not to be game traffic. */
const SEARCHED_BYTES = 256 * KiB;
const MAGIC_OVERLAP_BYTES = 15;

/** One direction of a TCP connection. Tracks each payload's offset and the bytes that are missing. */
export class TcpStream {
  readonly id: number;
  readonly from: string;
  readonly to: string;
  /** Known once the handshake has been seen in either direction. */
  direction: Direction | undefined;
  connection: GameConnection | undefined;
  readonly #report: CaptureReport;
  readonly #coverage = new Coverage();
  #last: { sequence: number; offset: number } | undefined;
  #startOffset: number | undefined;
  #searchedBytes = 0;
  #searchedTail: Buffer = Buffer.alloc(0);
  #game: GameStream | undefined;

  constructor(id: number, from: string, to: string, report: CaptureReport) {
    this.id = id;
    this.from = from;
    this.to = to;
    this.#report = report;
  }

  get isGame(): boolean {
    return this.#game !== undefined;
  }

  /** Whether the header opens a new connection on the same ports, as opposed to a repeated or late SYN. */
  isReplacedBy(header: TcpHeader): boolean {
    if (!(header.flags & TCP_FLAG.syn)) return false;
    const offset = this.#offsetOf(header);
    if (this.#startOffset !== undefined) return offset !== this.#startOffset;
    const ahead = (this.#coverage.start ?? offset) - offset;
    return ahead < 0 || ahead > MiB;
  }

  /** Records a frame. Returns its payload's offset in the stream, and the slices not seen before. */
  place(header: TcpHeader, payload: Buffer, declaredBytes: number): { offset: number; unseen: StreamSlice[] } {
    const offset = this.#offsetOf(header);
    const opens = header.flags & TCP_FLAG.syn;
    if (opens) {
      this.#startOffset = offset;
      this.direction = header.flags & TCP_FLAG.ack ? 'receive' : 'send';
    }
    // The sequence number of a bare reset or probe need not lie in the stream.
    if (!opens && declaredBytes === 0 && !(header.flags & TCP_FLAG.fin)) return { offset, unseen: [] };
    this.#last = { sequence: dataSequence(header), offset };
    const unseen = this.#coverage
      .add(offset, offset + payload.length)
      .map(({ start, end }) => ({ offset: start, bytes: payload.subarray(start - offset, end - offset) }));
    if (declaredBytes > payload.length) this.#coverage.add(offset + declaredBytes, offset + declaredBytes);
    this.#reportHoles(MAX_OPEN_HOLES);
    return { offset, unseen };
  }

  get isUnclassified(): boolean {
    return !this.#game && this.#searchedBytes < SEARCHED_BYTES;
  }

  /** Searches the payload for a bundle, including one whose magic starts in the previous payload. */
  searchForBundle(payload: Buffer): boolean {
    const boundary = Buffer.concat([this.#searchedTail, payload.subarray(0, MAGIC_OVERLAP_BYTES)]);
    this.#searchedBytes += payload.length;
    this.#searchedTail =
      payload.length > MAGIC_OVERLAP_BYTES
        ? Buffer.from(payload.subarray(-MAGIC_OVERLAP_BYTES))
        : boundary.subarray(-MAGIC_OVERLAP_BYTES);
    return containsBundle(payload) || containsBundle(boundary);
  }

  startGame(connection: GameConnection): void {
    const { from, to } = this;
    const { info } = this.#report;
    const direction = this.direction ?? guessDirection(from, to);
    const onBundle = (bundle: Buffer) =>
      connection.packets(bundle, { direction, protocol: 'tcp', from, to, frame: info.frames }, info.lastFrameAt);
    this.connection = connection;
    const onUnread = (slice: StreamSlice) => reportUnread(this.#report, slice);
    this.#game = new GameStream({ onBundle, onUnread }, this.#startOffset);
  }

  readGame(slices: StreamSlice[]): Iterable<EventInput> {
    return this.#game?.add(slices, this.#report.info.lastFrameAt ?? 0) ?? [];
  }

  end(): Iterable<EventInput> {
    this.#reportHoles(0);
    return this.#game?.end() ?? [];
  }

  /** Sequence numbers wrap at 2^32, so each is taken as a signed step from the one before. */
  #offsetOf(header: TcpHeader): number {
    return this.#last ? this.#last.offset + ((dataSequence(header) - this.#last.sequence) | 0) : 0;
  }

  #reportHoles(keep: number): void {
    for (const { start, end } of this.#coverage.closeHoles(keep)) {
      const offset = start - (this.#coverage.start ?? 0);
      this.#report.hole({ from: this.from, to: this.to, stream: this.id, offset, bytes: end - start });
    }
  }
}

/** A SYN takes up one sequence number, before any data. */
const dataSequence = ({ sequence, flags }: TcpHeader) => sequence + (flags & TCP_FLAG.syn ? 1 : 0);
