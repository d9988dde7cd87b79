import type { CaptureInfo, Hole } from '../../events/capture.js';
import type { EventInput } from '../../events/event.js';
import type { DecodedEvents, Problem } from '../format.js';

const MAX_LISTED_HOLES = 20;

type Counter = 'untimedFrames' | 'bundles' | 'lobbyBundlesSkipped' | 'unreadBytes' | 'holeCount' | 'missingBytes';

/** Collects the counts, notes and problems of a capture file while it is decoded. */
export class CaptureReport {
  readonly info: CaptureInfo;
  /** Notes are fixed sentences, so this set stays small. */
  readonly #notes = new Set<string>();
  #problems: Problem[] = [];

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
