export interface Range {
  start: number;
  end: number;
}

/** Which parts of a stream have been seen, as ranges that are in order and do not touch. */
export class Coverage {
  readonly #ranges: Range[] = [];

  get start(): number | undefined {
    return this.#ranges[0]?.start;
  }

  /** Returns the parts that are new. An empty range marks a place that the stream is known to reach. */
  add(start: number, end: number): Range[] {
    const ranges = this.#ranges;
    const first = ranges.findLastIndex((range) => range.end < start) + 1;
    const fresh: Range[] = [];
    const merged = { start, end };
    let at = start;
    let next = first;
    for (let range = ranges[next]; range && range.start <= end; range = ranges[++next]) {
      if (range.start > at) fresh.push({ start: at, end: range.start });
      at = Math.max(at, range.end);
      merged.start = Math.min(merged.start, range.start);
      merged.end = Math.max(merged.end, range.end);
    }
    if (at < end) fresh.push({ start: at, end });
    ranges.splice(first, next - first, merged);
    return fresh;
  }

  /** Gives up on the oldest holes until at most `keep` are left, and returns them. */
  closeHoles(keep: number): Range[] {
    const holes: Range[] = [];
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
