/** A small seeded generator (Park and Miller's), so that a seed always plays the same raid. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = (Math.abs(Math.trunc(seed)) % 2_147_483_646) + 1;
    // Small seeds begin with small numbers.
    for (let turn = 0; turn < 4; turn++) this.next();
  }

  /** From 0 up to 1. */
  next(): number {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return this.#state / 2_147_483_647;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** A whole number within a tenth of `value`. */
  around(value: number): number {
    return Math.round(value * (0.9 + 0.2 * this.next()));
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    return items[Math.floor(this.next() * items.length)];
  }
}
