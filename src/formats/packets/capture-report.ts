import { AfterlogError } from '../../common/errors.js';
import type { CaptureInfo, Hole } from '../../events/capture.js';
import type { EventInput } from '../../events/event.js';
import type { DecodedEvents, Problem } from '../format.js';

const MAX_LISTED_HOLES = 20;
/** Even compressed, a real packet takes several bytes of its file. */
const MAX_RECORDS_PER_BYTE = 10;
const RECORDS_ALWAYS_ALLOWED = 10_000;

type Counter = 'untimedFrames' | 'bundles' | 'lobbyBundlesSkipped' | 'unreadBytes' | 'holeCount' | 'missingBytes';

/** Collects the counts, notes and problems of a capture file while it is decoded. */
export class CaptureReport {
  readonly info: CaptureInfo;
  /** Notes are fixed sentences, so this set stays small. */
  readonly #notes = new Set<string>();
  #problems: Problem[] = [];
  #records = 0;
  /** How much of the file has been given to the parser. */
  bytesRead = 0;

  constructor(format: string) {
    this.info = { format, packets: 0, frames: 0, frameBytes: 0, originalBytes: 0 };
  }

  /** Counts one frame (a record of the file) and returns its number, starting at 1. */
  frame(capturedBytes: number, originalBytes: number, timestamp: number | undefined): number {
    const { info } = this;
    info.frameBytes += capturedBytes;
    info.originalBytes += originalBytes;
    if (timestamp === undefined) this.count('untimedFrames');
    info.firstFrameAt ??= timestamp;
    info.lastFrameAt = timestamp ?? info.lastFrameAt;
    return ++info.frames;
  }

  /** Counts a packet or another record that took work to decode. Throws if the file is too small to hold so many. */
  checkExpansion(): void {
    if (++this.#records <= Math.max(RECORDS_ALWAYS_ALLOWED, this.bytesRead * MAX_RECORDS_PER_BYTE)) return;
    const limit = `the limit of ${MAX_RECORDS_PER_BYTE} records for each of its bytes`;
    throw new AfterlogError('limit_exceeded', `The capture expands past ${limit}, which no real capture does.`);
  }

  count(counter: Counter, amount = 1): void {
    this.info[counter] = (this.info[counter] ?? 0) + amount;
  }

  note(note: string): void {
    this.#notes.add(note);
  }

  problem(message: string, position = `frame ${this.info.frames}`): void {
    this.#problems.push({ position, message });
  }

  skipLobby(): void {
    this.count('lobbyBundlesSkipped');
    this.note('Lobby traffic was left out, as it holds the login token. Import with includeLobby to keep it.');
  }

  hole(hole: Hole): void {
    this.count('holeCount');
    this.count('missingBytes', hole.bytes);
    this.info.holes ??= [];
    if (this.info.holes.length < MAX_LISTED_HOLES) this.info.holes.push(hole);
    this.note('A TCP stream has a hole: some of its bytes are missing from the capture.');
  }

  batch(events: EventInput[]): DecodedEvents {
    const problems = this.#problems;
    this.#problems = [];
    this.info.packets += events.length;
    return { events, problems };
  }

  lastBatch(): DecodedEvents {
    const notes = [...this.#notes];
    return { ...this.batch([]), notes, about: { ...this.info, notes } };
  }
}
