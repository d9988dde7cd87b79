import type { EventInput } from '../../../events/event.js';
import { type Direction, LAYOUT, MAX_PACKET_BYTES, type PacketFacts, packetEvent } from '../../../events/packet.js';
import type { Parser } from '../../byte-input.js';
import type { Reading } from '../capture-format.js';
import { bundleSize, holdsBundle } from '../ffxiv/bundle.js';
import type { Piece } from '../ffxiv/bundle-stream.js';
import { GameConnection } from '../ffxiv/connection.js';
import { dissect } from './dissect.js';
import { guessDirection, onLobbyPort } from './game-ends.js';
import { type TcpHeader, TcpStream } from './tcp-stream.js';

const MAX_STREAMS = 50_000;
/** How many frames back a stream is read once it turns out to be a game's. */
const RECALLED_FRAMES = 512;
const LAST_SECOND_OF_9999 = 253_402_300_799;

/** A record of a pcap or pcapng file. */
export interface Frame {
  bytes: Buffer;
  originalLength: number;
  linkType: number;
  time?: { seconds: number; nanos: number };
  direction?: Direction;
  comment?: string;
}

type Ends = { from: string; to: string };

/** Turns frames into packets: a frame that carries FFXIV bundles gives their segments, and any other is kept as it is. */
export class Traffic {
  readonly #reading: Reading;
  readonly #streams = new Map<string, TcpStream>();
  readonly #recent: ({ stream: TcpStream; fresh: Piece[] } | undefined)[] = [];
  #streamCount = 0;

  private constructor(reading: Reading) {
    this.#reading = reading;
  }

  /** Runs a container's parser, then hands over what its streams still hold, even if the file was cut or damaged. */
  static *read(reading: Reading, parse: (traffic: Traffic) => Parser<EventInput>): Parser<EventInput> {
    const traffic = new Traffic(reading);
    try {
      yield* parse(traffic);
    } finally {
      for (const stream of traffic.#streams.values()) yield* stream.end();
    }
  }

  *packets(frame: Frame): Generator<EventInput> {
    const { report } = this.#reading;
    const { bytes, originalLength, linkType } = frame;
    const time =
      frame.time && frame.time.seconds >= 0 && frame.time.seconds <= LAST_SECOND_OF_9999 ? frame.time : undefined;
    if (frame.time && !time) report.note('Some frames have an impossible time, and got that of the frame before.');
    const number = report.frame(
      bytes.length,
      originalLength,
      time && time.seconds * 1000 + Math.floor(time.nanos / 1e6),
    );
    this.#recent[number % RECALLED_FRAMES] = undefined;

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
    if (fragment) report.note('Fragments of IP packets are kept as they are, and not put together.');
    if (from && to && tcp && (yield* this.#readTcp({ from, to }, tcp, payload, facts))) return;
    if (from && to && protocol === 'udp' && bundleSize(payload) === payload.length && holdsBundle(payload)) {
      const known = { direction: guessDirection(from, to), protocol, from, to, frame: number };
      return yield* new GameConnection(this.#reading).packets(payload, known, report.info.lastFrameAt);
    }
    if (bytes.length > MAX_PACKET_BYTES) report.note(`Frames over ${MAX_PACKET_BYTES} bytes were cut to that size.`);
    yield packetEvent(bytes, facts, report.info.lastFrameAt);
  }

  /** Adds the frame's place in its stream to `facts`. Returns whether a game's stream took the payload. */
  *#readTcp(ends: Ends, header: TcpHeader, payload: Buffer, facts: PacketFacts): Generator<EventInput, boolean> {
    const known = this.#streams.get(`${ends.from} ${ends.to}`);
    const stream = known && !known.isReplacedBy(header) ? known : yield* this.#open(ends, known);
    const { offset, fresh } = stream.place(header, payload, facts.payloadLength ?? 0);
    facts.stream = stream.id;
    facts.streamOffset = offset;
    facts.direction = stream.direction ?? facts.direction;
    if (payload.length === 0) return false;
    if (stream.isGame) yield* stream.readGame(fresh);
    else if (stream.undecided) yield* this.#search(stream, payload, fresh);
    return stream.isGame;
  }

  *#search(stream: TcpStream, payload: Buffer, fresh: Piece[]): Generator<EventInput> {
    const { from, to } = stream;
    this.#recent[this.#reading.report.info.frames % RECALLED_FRAMES] = { stream, fresh };
    if (!stream.showsGame(payload)) return;
    const shared = this.#streams.get(`${to} ${from}`)?.connection;
    stream.startGame(shared ?? new GameConnection(this.#reading, onLobbyPort(from, to)));
    yield* stream.readGame(this.#recent.flatMap((seen) => (seen?.stream === stream ? seen.fresh : [])));
  }

  *#open({ from, to }: Ends, replaced: TcpStream | undefined): Generator<EventInput, TcpStream> {
    if (replaced) yield* this.#close(replaced);
    if (this.#streams.size >= MAX_STREAMS) {
      for (const oldest of [...this.#streams.values()].slice(0, MAX_STREAMS / 10)) yield* this.#close(oldest);
    }
    const stream = new TcpStream(this.#streamCount++, from, to, this.#reading.report);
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
