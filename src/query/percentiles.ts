/** Sorting this many numbers takes a few milliseconds. Sorting millions at once would stall recording. */
const RUN_LENGTH = 32_768;

/** How many numbers of a sorted run are at most `limit`. */
function countUpTo(run: Float64Array, limit: number): number {
  let [low, high] = [0, run.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((run[middle] ?? Infinity) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The number at `rank`, from 1, in all the runs together. It halves the range of values until one is left. */
function valueAtRank(runs: Float64Array[], rank: number): number {
  let low = Math.min(...runs.map((run) => run[0] ?? Infinity));
  let high = Math.max(...runs.map((run) => run.at(-1) ?? -Infinity));
  while (low < high) {
    const halfway = low / 2 + high / 2;
    // Between two neighbouring doubles, halfway rounds to one of them.
    const limit = halfway > low && halfway < high ? halfway : low;
    let [count, below, above] = [0, low, high];
    for (const run of runs) {
      const within = countUpTo(run, limit);
      count += within;
      below = Math.max(below, run[within - 1] ?? below);
      above = Math.min(above, run[within] ?? above);
    }
    if (count >= rank) high = below;
    else low = above;
  }
  return low;
}

/** Collects numbers for exact percentiles. */
export class Percentiles {
  readonly #sortedRuns: Float64Array[] = [];
  #unsorted: number[] = [];

  add(value: number): void {
    if (this.#unsorted.push(value) < RUN_LENGTH) return;
    this.#sortedRuns.push(Float64Array.from(this.#unsorted).sort());
    this.#unsorted = [];
  }

  /** Keyed as `p50`. By nearest rank, so that each is a value that occurred. */
  at(percents: number[]): Record<string, number> {
    const runs = [...this.#sortedRuns, Float64Array.from(this.#unsorted).sort()];
    const count = this.#sortedRuns.length * RUN_LENGTH + this.#unsorted.length;
    return Object.fromEntries(
      percents.map((percent) => [`p${percent}`, valueAtRank(runs, Math.max(1, Math.ceil((percent * count) / 100)))]),
    );
  }
}
