import type { EventInput } from '../../../events/event.js';
import { type Direction, LAYOUT, MAX_PACKET_BYTES, type PacketFacts, packetEvent } from '../../../events/packet.js';
import type { StreamSlice } from '../../../packets/reassembler.js';
import type { Parser } from '../../byte-input.js';
import type { CaptureContext } from '../capture-format.js';
import { bundleSize, containsBundle } from '../ffxiv/bundle.js';
import { GameConnection } from '../ffxiv/connection.js';
import { dissect, type TcpHeader } from './dissect.js';
import { guessDirection, onLobbyPort } from './game-endpoints.js';
import { isKnownLink } from './link-layers.js';
import { TcpStream } from './tcp-stream.js';

const MAX_STREAMS = 50_000;
/** How many recent frames are kept, to be read again if their stream turns out to be game traffic. */
const RECENT_FRAMES = 512;
const LAST_SECOND_OF_9999 = 253_402_300_799;

/** A record of a pcap or pcapng file. */
export interface PcapFrame {
  bytes: Buffer;
  originalLength: number;
  linkType: number;
  time?: { seconds: number; nanos: number };
  direction?: Direction;
  comment?: string;
}

type Route = { from: string; to: string };

/** Turns frames into packets: a frame that carries FFXIV bundles gives their segments, and any other is kept as it is. */
export class FrameReader {
  readonly #context: CaptureContext;
  readonly #streams = new Map<string, TcpStream>();
  readonly #recent: ({ stream: TcpStream; unseen: StreamSlice[] } | undefined)[] = [];
  #streamCount = 0;

  private constructor(context: CaptureContext) {
    this.#context = context;
  }

  /** Runs a file's parser, then flushes the TCP streams, even if the file was truncated or damaged. */
  static *read(context: CaptureContext, parse: (reader: FrameReader) => Parser<EventInput>): Parser<EventInput> {
    const reader = new FrameReader(context);
    try {
      yield* parse(reader);
    } finally {
      for (const stream of reader.#streams.values()) yield* stream.end();
    }
  }

  *packets(frame: PcapFrame): Generator<EventInput> {
    const { report } = this.#context;
    const { bytes, originalLength, linkType } = frame;
    const time =
      frame.time && frame.time.seconds >= 0 && frame.time.seconds <= LAST_SECOND_OF_9999 ? frame.time : undefined;
    if (frame.time && !time)
      report.note('Some frames have an impossible time, and were given the time of the previous frame.');
    const unixMs = time && time.seconds * 1000 + Math.floor(time.nanos / 1e6);
    const number = report.frame(bytes.length, originalLength, unixMs);
    this.#recent[number % RECENT_FRAMES] = undefined;

    const { payloadOffset, payloadEnd, protocol, from, to, tcp, fragment, direction } = dissect(bytes, linkType);
    const length = Math.max(originalLength, bytes.length);
    const payloadLength = Math.max(0, Math.min(payloadEnd ?? length, length) - payloadOffset);
    const payload = bytes.subarray(payloadOffset, payloadOffset + payloadLength);
    const facts: PacketFacts = {
      layout: LAYOUT.frame,
      frame: number,
      nanos: time ? time.nanos % 1e6 : undefined,
      untimed: time ? undefined : true,
      linkType,
      protocol,
      from,
      to,
      direction: frame.direction ?? direction,
      payloadOffset,
      payloadLength,
      length,
      note: frame.comment,
    };
    if (!isKnownLink(linkType)) report.note(`Frames of link type ${linkType} are kept whole, without addresses.`);
    if (fragment) report.note('Fragments of IP packets are kept as they are, and not reassembled.');
    if (from && to && tcp && (yield* this.#readTcp({ from, to }, tcp, payload, facts))) return;
    if (from && to && protocol === 'udp' && bundleSize(payload) === payload.length && containsBundle(payload)) {
      const known = { direction: guessDirection(from, to), protocol, from, to, frame: number };
      return yield* new GameConnection(this.#context).packets(payload, known, report.info.lastFrameAt);
    }
    if (bytes.length > MAX_PACKET_BYTES) report.note(`Frames over ${MAX_PACKET_BYTES} bytes were cut to that size.`);
    yield packetEvent(bytes, facts, report.info.lastFrameAt);
  }

  /** Adds the frame's stream and offset to `facts`. Returns whether the payload was consumed as game traffic. */
  *#readTcp(route: Route, header: TcpHeader, payload: Buffer, facts: PacketFacts): Generator<EventInput, boolean> {
    const known = this.#streams.get(`${route.from} ${route.to}`);
    const stream = known && !known.isReplacedBy(header) ? known : yield* this.#open(route, known);
    const { offset, unseen } = stream.place(header, payload, facts.payloadLength ?? 0);
    facts.stream = stream.id;
    facts.streamOffset = offset;
    facts.direction = stream.direction ?? facts.direction;
    if (payload.length === 0) return false;
    if (stream.isGame) yield* stream.readGame(unseen);
    else if (stream.isUnclassified) yield* this.#search(stream, payload, unseen);
    return stream.isGame;
  }

  *#search(stream: TcpStream, payload: Buffer, unseen: StreamSlice[]): Generator<EventInput> {
    const { from, to } = stream;
    this.#recent[this.#context.report.info.frames % RECENT_FRAMES] = { stream, unseen };
    if (!stream.searchForBundle(payload)) return;
    const shared = this.#streams.get(`${to} ${from}`)?.connection;
    stream.startGame(shared ?? new GameConnection(this.#context, onLobbyPort(from, to)));
    yield* stream.readGame(this.#recent.flatMap((seen) => (seen?.stream === stream ? seen.unseen : [])));
  }

  *#open({ from, to }: Route, replaced: TcpStream | undefined): Generator<EventInput, TcpStream> {
    if (replaced) yield* this.#close(replaced);
    if (this.#streams.size >= MAX_STREAMS) {
      for (const oldest of [...this.#streams.values()].slice(0, MAX_STREAMS / 10)) yield* this.#close(oldest);
    }
    const stream = new TcpStream(this.#streamCount++, from, to, this.#context.report);
    const reverse = this.#streams.get(`${to} ${from}`)?.direction;
    if (reverse) stream.direction = reverse === 'send' ? 'receive' : 'send';
    this.#streams.set(`${from} ${to}`, stream);
    return stream;
  }

  #close(stream: TcpStream): Iterable<EventInput> {
    this.#streams.delete(`${stream.from} ${stream.to}`);
    return stream.end();
  }
}
