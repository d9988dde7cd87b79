/** A run of bytes and its offset in a stream. */
export interface StreamSlice {
  offset: number;
  bytes: Buffer;
}

/** What is queued behind missing bytes, and for how long in the capture's time. */
export type Backlog = { bytes: number; slices: number; waitedMs: number };

/**
 * Puts the payloads of one direction of a TCP connection in order, and drops repeated bytes. Where a slice that comes
 * out does not start at the end of the one before, the stream has a hole.
 */
export class Reassembler<Slice extends StreamSlice = StreamSlice> {
  /** The offset of the next byte to come out. Until it is known, the lowest offset added is taken for the start. */
  next: number | undefined;
  #waiting: Slice[] = [];
  #waitingBytes = 0;
  #waitingSince: number | undefined;

  constructor(start?: number) {
    this.next = start;
  }

  get backlog(): Omit<Backlog, 'waitedMs'> {
    return { bytes: this.#waitingBytes, slices: this.#waiting.length };
  }

  add(slice: Slice): void {
    if (slice.bytes.length === 0) return;
    this.#waiting.splice(this.#waiting.findLastIndex(({ offset }) => offset <= slice.offset) + 1, 0, slice);
    this.#waitingBytes += slice.bytes.length;
  }

  /** The slices that are in order by now, and those behind a hole once `givesUp` on it. */
  take(timeMs: number, givesUp: (backlog: Backlog) => boolean): Slice[] {
    const ordered: Slice[] = [];
    let taken = 0;
    for (const slice of this.#waiting) {
      const { offset, bytes } = slice;
      const next = this.next ?? offset;
      if (offset > next) {
        const waitedMs = timeMs - (this.#waitingSince ?? timeMs);
        if (!givesUp({ bytes: this.#waitingBytes, slices: this.#waiting.length - taken, waitedMs })) break;
      }
      taken++;
      this.#waitingBytes -= bytes.length;
      if (offset + bytes.length <= next) continue;
      ordered.push(offset >= next ? slice : { ...slice, offset: next, bytes: bytes.subarray(next - offset) });
      this.next = offset + bytes.length;
      this.#waitingSince = undefined;
    }
    this.#waiting.splice(0, taken);
    this.#waitingSince = this.#waiting.length > 0 ? (this.#waitingSince ?? timeMs) : undefined;
    return ordered;
  }

  /** All that is left, holes or not. */
  takeAll(): Slice[] {
    return this.take(0, () => true);
  }

  copy(): Reassembler<Slice> {
    const copy = new Reassembler<Slice>(this.next);
    copy.#waiting = [...this.#waiting];
    copy.#waitingBytes = this.#waitingBytes;
    copy.#waitingSince = this.#waitingSince;
    return copy;
  }
}

/** Groups ordered slices into runs that have no hole. */
export function runsOf<Slice extends StreamSlice>(ordered: Slice[]): Slice[][] {
  const runs: Slice[][] = [];
  let next: number | undefined;
  for (const slice of ordered) {
    if (slice.offset !== next) runs.push([]);
    runs.at(-1)?.push(slice);
    next = slice.offset + slice.bytes.length;
  }
  return runs;
}
