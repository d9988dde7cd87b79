export interface ByteRange {
  start: number;
  end: number;
}

/** Tracks which bytes of a stream have been seen, as sorted ranges that neither overlap nor touch. */
export class Coverage {
  readonly #ranges: ByteRange[] = [];

  get start(): number | undefined {
    return this.#ranges[0]?.start;
  }

  /** Returns the ranges not seen before. Adding an empty range records that the stream reaches that offset. */
  add(start: number, end: number): ByteRange[] {
    const ranges = this.#ranges;
    const first = ranges.findLastIndex((range) => range.end < start) + 1;
    const unseen: ByteRange[] = [];
    const merged = { start, end };
    let at = start;
    let next = first;
    for (let range = ranges[next]; range && range.start <= end; range = ranges[++next]) {
      if (range.start > at) unseen.push({ start: at, end: range.start });
      at = Math.max(at, range.end);
      merged.start = Math.min(merged.start, range.start);
      merged.end = Math.max(merged.end, range.end);
    }
    if (at < end) unseen.push({ start: at, end });
    ranges.splice(first, next - first, merged);
    return unseen;
  }

  /** Closes the oldest holes until at most `keep` remain, and returns the closed ones. */
  closeHoles(keep: number): ByteRange[] {
    const holes: ByteRange[] = [];
    while (this.#ranges.length > keep + 1) {
      const before = this.#ranges.shift();
      const [after] = this.#ranges;
      if (!before || !after) break;
      holes.push({ start: before.end, end: after.start });
      after.start = before.start;
    }
    return holes;
  }
}
