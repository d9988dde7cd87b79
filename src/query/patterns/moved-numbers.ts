// Tells whether a count or the values of a field differ between two runs by more than chance.

const MAX_SAMPLES = 2048;
/** How many standard deviations a count must be from what is expected. */
const CERTAIN_DEVIATIONS = 3;
const NOTABLE_RATIO = 1.5;
/** Kolmogorov and Smirnov's factor for a false alarm once in a hundred comparisons. */
const CERTAIN_DISTANCE = 1.63;
/** As shares of the larger value. A few values must move further than many, since they prove less. */
const NOTABLE_SHIFT = { usually: 0.15, ofFewValues: 0.5 };

/** Something of the baseline, and the same of the run that is compared with it. */
export type Pair<Value> = [before: Value, now: Value];

/** The factor by which a rate rose or fell, or undefined if that is small or may be chance. */
export function rateChange([before, now]: Pair<number>, lengths: Pair<number>): number | undefined {
  const [total, share] = [before + now, lengths[1] / (lengths[0] + lengths[1])];
  const deviations = Math.abs(now - total * share) / Math.sqrt(total * share * (1 - share));
  const ratio = now / lengths[1] / (before / lengths[0]);
  const factor = Math.max(ratio, 1 / ratio);
  return deviations >= CERTAIN_DEVIATIONS && factor >= NOTABLE_RATIO ? factor : undefined;
}

/** The values of a field in one run: all of them, or an even sample if there are many. */
export class Sample {
  count = 0;
  max = -Infinity;
  readonly #values: number[] = [];
  #seed = 1;

  add(value: number): void {
    this.max = Math.max(this.max, value);
    // Not every nth value, which could fall in step with a cycle in the data. The seed makes the result repeatable.
    this.#seed = (this.#seed * 48_271) % 0x7fffffff;
    const place = this.count < MAX_SAMPLES ? this.count : this.#seed % (this.count + 1);
    if (place < MAX_SAMPLES) this.#values[place] = value;
    this.count++;
  }

  get isExact(): boolean {
    return this.count <= MAX_SAMPLES;
  }

  sorted(): Float64Array {
    return Float64Array.from(this.#values).sort();
  }
}

export const percentile = (sorted: Float64Array, percent: number) =>
  sorted[Math.max(0, Math.ceil((percent * sorted.length) / 100) - 1)] ?? 0;

/** The largest difference between the shares of each list that are at most some value. */
function distance([a, b]: Pair<Float64Array>): number {
  let [inA, inB, largest] = [0, 0, 0];
  while (inA < a.length && inB < b.length) {
    const value = Math.min(a[inA] ?? 0, b[inB] ?? 0);
    while (a[inA] === value) inA++;
    while (b[inB] === value) inB++;
    largest = Math.max(largest, Math.abs(inA / a.length - inB / b.length));
  }
  return largest;
}

/** Spikes in one value of fifty hardly move the distance, but are what a player feels. */
function hasLongerTail(a: Float64Array, b: Float64Array): boolean {
  const beyond = a.filter((value) => value > percentile(b, 100) || value < percentile(b, 0)).length;
  return rateChange([0, beyond], [b.length, a.length]) !== undefined;
}

/** How far sorted values moved, from 0 to 2, or undefined if that is little or may be chance. */
export function shiftOf(values: Pair<Float64Array>): number | undefined {
  const [before, now] = values;
  const shifts = [5, 50, 95, 99].map((percent) => {
    const [from, to] = [percentile(before, percent), percentile(now, percent)];
    return Math.abs(to - from) / (Math.max(Math.abs(from), Math.abs(to)) || 1);
  });
  const [shift, apart] = [Math.max(...shifts), distance(values)];
  const isCertain =
    apart > CERTAIN_DISTANCE * Math.sqrt(1 / before.length + 1 / now.length) ||
    hasLongerTail(before, now) ||
    hasLongerTail(now, before);
  if (isCertain) return shift >= NOTABLE_SHIFT.usually ? shift : undefined;
  return apart === 1 && Math.min(...shifts) >= NOTABLE_SHIFT.ofFewValues ? shift : undefined;
}
