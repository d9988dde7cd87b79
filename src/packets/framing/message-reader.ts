import { sumOf } from '../../common/collections.js';
import { MiB } from '../../common/limits.js';
import { type CapturedPacket, LAYOUT, type Packet, portOf } from '../../events/packet.js';
import { declaredPayloadLength, payloadOf } from '../bytes.js';
import { type Backlog, Reassembler } from '../reassembler.js';
import { type Framing, headerBytesOf, opcodeOf } from './framing.js';
import { Experience } from './resync.js';
import { type FrameSlice, type ProblemKind, type Sink, Splitter, type Start } from './splitter.js';

/** A packet of a capture. `opensStream` is set on a TCP handshake. */
export type Frame = CapturedPacket & { opensStream?: boolean };

export type Problem = { kind: ProblemKind; from?: string; to?: string; frame: number; offset: number; bytes?: number };

/** What could not be read as messages. */
export interface Damage {
  holes: number;
  missingBytes: number;
  impossibleLengths: number;
  /** Captured bytes that are part of no whole message. */
  unreadBytes: number;
  /** The first few. */
  problems: Problem[];
}

const MAX_PROBLEMS = 5;

/** A retransmission comes within seconds, and before the sender's window is used up. */
const givesUp = ({ bytes, slices, waitedMs }: Backlog) =>
  bytes > 4 * MiB || slices > 4096 || waitedMs > (slices > 16 ? 5000 : 60_000);

/** Whether a protocol on this port applies to a packet. A pushed packet need not have addresses. */
export function isOnPort({ layout, protocol, from, to, opaque }: Packet, port: number | undefined): boolean {
  if (opaque || !(layout === LAYOUT.frame ? protocol === 'tcp' || protocol === 'udp' : layout === LAYOUT.raw))
    return false;
  if (port === undefined || (layout === LAYOUT.raw && !from && !to)) return true;
  return portOf(from ?? '') === port || portOf(to ?? '') === port;
}

/** Pushed packets have no stream number. Unless they say `udp`, each way's packets are taken for one stream. */
export const streamKeyOf = ({ stream, from, to, direction }: Packet) => `${from} ${to} ${stream ?? direction}`;

type Stream = { reassembler: Reassembler<FrameSlice<Frame>>; splitter: Splitter<Frame> };

/** Reads the frames of a capture in order, and gives the messages that each completes, numbered from 1. */
export class MessageReader implements Sink<Frame> {
  readonly framing: Framing & { port?: number };
  experience = new Experience();
  count = 0;
  /** Frames on the port that have a payload. */
  frames = 0;
  /** Whether some stream began before the capture did. */
  lacksHandshake = false;
  damage: Damage = { holes: 0, missingBytes: 0, impossibleLengths: 0, unreadBytes: 0, problems: [] };
  #streams = new Map<string, Stream>();
  /** The other streams are shared with a copy of this reader, and must be copied before they change. */
  #ownStreams = new Set<Stream>();
  #output: Frame[] = [];

  constructor(framing: Framing & { port?: number }) {
    this.framing = framing;
  }

  get streamCount(): number {
    return this.#streams.size;
  }

  /** Bytes that wait for the rest of their message, or for a hole before them to be filled. */
  get heldBytes(): number {
    return sumOf(this.#streams.values(), ({ reassembler, splitter }) => reassembler.backlog.bytes + splitter.heldBytes);
  }

  /** `upcoming` are some frames after these, since the first of a stream may have been overtaken by its second. */
  read(frames: Frame[], upcoming: Frame[]): Frame[] {
    this.#output = [];
    const starts = this.#startsOfNewStreams([...frames, ...upcoming]);
    for (const frame of frames.filter((candidate) => isOnPort(candidate, this.framing.port))) {
      const bytes = payloadOf(frame);
      if (bytes.length > 0) this.frames++;
      if (frame.protocol === 'udp' || (this.framing.datagram && frame.stream === undefined))
        this.#readDatagram(frame, bytes);
      else if (bytes.length > 0 || frame.opensStream) this.#readSegment(frame, bytes, starts);
    }
    return this.#output;
  }

  /** The messages that were held back in the hope of more bytes. */
  end(): Frame[] {
    this.#output = [];
    for (const [key, shared] of this.#streams) {
      const { reassembler, splitter } = this.#own(key, shared);
      for (const slice of reassembler.takeAll()) splitter.push(slice, this);
      splitter.end(this);
    }
    return this.#output;
  }

  copy(): MessageReader {
    const copy = new MessageReader(this.framing);
    [copy.experience, copy.count, copy.frames] = [this.experience.copy(), this.count, this.frames];
    copy.lacksHandshake = this.lacksHandshake;
    copy.damage = { ...this.damage, problems: [...this.damage.problems] };
    copy.#streams = new Map(this.#streams);
    this.#ownStreams = new Set();
    return copy;
  }

  message(bytes: Buffer, frame: Frame, length = bytes.length): void {
    const { timestamp, nanos, untimed, eventId, direction, protocol, from, to, stream } = frame;
    const opcode = opcodeOf(bytes, this.framing);
    this.experience.add(length, opcode);
    this.#output.push({
      packetId: ++this.count,
      eventId,
      timestamp,
      nanos,
      untimed,
      bytes,
      length,
      layout: LAYOUT.message,
      payloadOffset: 0,
      headerLength: headerBytesOf(bytes, this.framing),
      opcode: this.framing.opcodeType ? opcode : frame.opcode,
      direction,
      protocol,
      from,
      to,
      stream,
      frame: frame.frame ?? frame.packetId,
    });
  }

  problem(kind: ProblemKind, offset: number, bytes: number | undefined, { from, to, frame, packetId }: Frame): void {
    const { damage } = this;
    if (kind === 'impossible_length') damage.impossibleLengths++;
    if (kind === 'hole') [damage.holes, damage.missingBytes] = [damage.holes + 1, damage.missingBytes + (bytes ?? 0)];
    if (damage.problems.length < MAX_PROBLEMS)
      damage.problems.push({ kind, from, to, frame: frame ?? packetId, offset, bytes });
  }

  unread(bytes: number): void {
    this.damage.unreadBytes += bytes;
  }

  #readDatagram(frame: Frame, bytes: Buffer): void {
    if (bytes.length === 0) return;
    if (this.framing.datagram) {
      this.message(bytes, frame, declaredPayloadLength(frame));
      return;
    }
    const splitter = new Splitter<Frame>(0, 'known');
    splitter.push({ offset: 0, bytes, frame }, this);
    splitter.end(this);
  }

  #readSegment(frame: Frame, bytes: Buffer, starts: Map<string, { offset: number; start: Start }>): void {
    const key = streamKeyOf(frame);
    const { reassembler, splitter } = this.#own(key, this.#streams.get(key), starts.get(key));
    const offset = frame.streamOffset ?? reassembler.next ?? 0;
    reassembler.add({ offset, bytes, frame });
    for (const slice of reassembler.take(frame.timestamp, givesUp)) splitter.push(slice, this);
    // Bytes that a snap length cut off will never come, so they are not waited for.
    if (reassembler.next === offset + bytes.length) reassembler.next = offset + declaredPayloadLength(frame);
  }

  #own(
    key: string,
    known: Stream | undefined,
    { offset = 0, start = 'assumed' }: { offset?: number; start?: Start } = {},
  ) {
    if (known && this.#ownStreams.has(known)) return known;
    this.lacksHandshake ||= !known && start === 'assumed';
    const stream: Stream = known
      ? { reassembler: known.reassembler.copy(), splitter: known.splitter.copy() }
      : { reassembler: new Reassembler(offset), splitter: new Splitter(offset, start) };
    this.#streams.set(key, stream);
    this.#ownStreams.add(stream);
    return stream;
  }

  #startsOfNewStreams(frames: Frame[]) {
    const starts = new Map<string, { offset: number; start: Start }>();
    for (const frame of frames) {
      const { streamOffset: offset, opensStream } = frame;
      if (offset === undefined || !(opensStream || declaredPayloadLength(frame) > 0)) continue;
      const key = streamKeyOf(frame);
      const earlier = starts.get(key);
      if (this.#streams.has(key) || earlier?.start === 'known') continue;
      if (opensStream || !earlier || offset < earlier.offset)
        starts.set(key, { offset, start: opensStream ? 'known' : 'assumed' });
    }
    return starts;
  }
}
