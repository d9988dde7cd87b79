import type { StreamSlice } from '../reassembler.js';
import { DEFAULT_MAX_MESSAGE_BYTES, type Framing, IMPOSSIBLE, INCOMPLETE, sizeAt } from './framing.js';
import { type Experience, findStart } from './resync.js';

/** `frame` is what the slice came in. */
export type FrameSlice<Frame> = StreamSlice & { frame: Frame };

export type ProblemKind = 'hole' | 'impossible_length' | 'unfinished_message' | 'unknown_start';

/** Where a splitter's findings go. */
export interface Sink<Frame> {
  readonly framing: Framing;
  readonly experience: Experience;
  /** `frame` holds the message's last byte. */
  message(bytes: Buffer, frame: Frame): void;
  problem(kind: ProblemKind, offset: number, bytes: number | undefined, frame: Frame): void;
  /** Captured bytes that belong to no whole message. */
  unread(bytes: number): void;
}

/** `assumed`: the first captured byte of a stream whose handshake is missing. */
export type Start = 'known' | 'assumed' | 'unknown';

/** Cuts the ordered slices of one stream into messages. */
export class Splitter<Frame> {
  /** The slices that hold the bytes from `#offset` to `#end`, which are not yet part of a message. */
  #slices: FrameSlice<Frame>[] = [];
  #offset: number;
  #end: number;
  /** Whether a message starts at `#offset`. */
  #start: Start;
  /** Nothing can be decided until the stream reaches this offset, so the slices are not joined before. */
  #neededEnd = 0;
  #searchedTo: number;

  constructor(offset: number, start: Start) {
    [this.#offset, this.#end, this.#searchedTo, this.#start] = [offset, offset, offset, start];
  }

  get heldBytes(): number {
    return Math.max(0, this.#end - this.#offset);
  }

  push(slice: FrameSlice<Frame>, sink: Sink<Frame>): void {
    if (slice.offset > this.#end) this.#skipHole(slice, sink);
    this.#end = slice.offset + slice.bytes.length;
    if (this.#offset > slice.offset) sink.unread(Math.min(this.#offset, this.#end) - slice.offset);
    if (this.#end <= this.#offset) return;
    this.#slices.push(slice);
    if (this.#end >= this.#neededEnd) this.#cut(sink, false);
  }

  end(sink: Sink<Frame>): void {
    this.#cut(sink, true);
    const last = this.#slices.at(-1);
    if (last && this.#start === 'known') sink.problem('unfinished_message', this.#offset, this.heldBytes, last.frame);
    this.#discard(this.heldBytes, sink);
  }

  copy(): Splitter<Frame> {
    const copy = new Splitter<Frame>(this.#offset, this.#start);
    copy.#slices = [...this.#slices];
    [copy.#end, copy.#neededEnd, copy.#searchedTo] = [this.#end, this.#neededEnd, this.#searchedTo];
    return copy;
  }

  /** If the hole lies inside a message whose size is known, the next message's start is known too. */
  #skipHole({ offset, frame }: FrameSlice<Frame>, sink: Sink<Frame>): void {
    this.#cut(sink, true);
    sink.problem('hole', this.#end, offset - this.#end, frame);
    const hasSize = this.#start === 'known' && sink.framing.lengthType;
    const nextStart = this.#offset + (hasSize ? sizeAt(this.#held(), 0, sink.framing) : 0);
    this.#discard(this.heldBytes, sink);
    if (nextStart < offset) this.#start = 'unknown';
    this.#offset = Math.max(nextStart, offset);
    this.#neededEnd = 0;
  }

  #held(): Buffer {
    const [first, second] = this.#slices;
    if (!first) return Buffer.alloc(0);
    const rest = first.bytes.subarray(this.#offset - first.offset);
    return second ? Buffer.concat([rest, ...this.#slices.slice(1).map(({ bytes }) => bytes)]) : rest;
  }

  /** Returns the frame of the last byte passed. */
  #advance(count: number): Frame | undefined {
    this.#offset += count;
    let frame: Frame | undefined;
    for (let [slice] = this.#slices; slice && slice.offset < this.#offset; [slice] = this.#slices) {
      frame = slice.frame;
      if (slice.offset + slice.bytes.length > this.#offset) break;
      this.#slices.shift();
    }
    return frame;
  }

  #discard(count: number, sink: Sink<Frame>): void {
    sink.unread(count);
    this.#advance(count);
  }

  #cut(sink: Sink<Frame>, isFinal: boolean): void {
    const { delimiter, lengthType } = sink.framing;
    const [bytes, origin] = [this.#held(), this.#offset];
    const ending = delimiter === undefined ? undefined : Buffer.from(delimiter, 'hex');
    for (let [slice] = this.#slices; slice; [slice] = this.#slices) {
      if (lengthType && this.#start !== 'known') {
        if (this.#resync(bytes.subarray(this.#offset - origin), slice.frame, sink, isFinal)) continue;
        return;
      }
      const at = this.#offset - origin;
      const size = ending
        ? this.#sizeToEnding(bytes, at, ending, sink.framing)
        : lengthType
          ? sizeAt(bytes, at, sink.framing)
          : bytes.length - at;
      if (size === IMPOSSIBLE) {
        sink.problem('impossible_length', this.#offset, undefined, slice.frame);
        this.#start = 'unknown';
        this.#discard(ending ? this.heldBytes : 1, sink);
      } else if (size === INCOMPLETE || at + size > bytes.length) {
        // A long message without its delimiter yet is searched again only when it has grown by a share.
        this.#neededEnd = ending ? this.#end + Math.floor(this.heldBytes / 2 ** 16) * 2 ** 13 : this.#offset + size;
        return;
      } else {
        if (ending && this.#start === 'unknown') this.#discard(size, sink);
        else sink.message(bytes.subarray(at, at + size), this.#advance(size) ?? slice.frame);
        this.#start = 'known';
      }
    }
  }

  #sizeToEnding(bytes: Buffer, at: number, ending: Buffer, { maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES }: Framing) {
    const found = bytes.indexOf(ending, at);
    if (found >= 0) return found + ending.length - at;
    return bytes.length - at > maxMessageBytes ? IMPOSSIBLE : INCOMPLETE;
  }

  /** Drops the bytes before the next start that can be proved, and returns whether there is one. */
  #resync(bytes: Buffer, frame: Frame, sink: Sink<Frame>, isFinal: boolean): boolean {
    const frameEdges = new Set([...this.#slices.map(({ offset }) => offset - this.#offset), bytes.length]);
    const search = { bytes, frameEdges, isStreamStart: this.#start === 'assumed', isFinal };
    const found = findStart(search, this.#searchedTo - this.#offset, sink.framing, sink.experience);
    const skipped = found.start ?? found.keepFrom;
    if (skipped > 0 && this.#start === 'assumed') sink.problem('unknown_start', this.#offset, undefined, frame);
    this.#searchedTo = this.#offset + (found.searchedTo ?? skipped);
    this.#discard(skipped, sink);
    if (found.start !== undefined) this.#start = 'known';
    else if (skipped > 0) this.#start = 'unknown';
    return found.start !== undefined;
  }
}
