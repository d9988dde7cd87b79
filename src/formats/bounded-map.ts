/** Forgets the entry written longest ago. Reading changes nothing, so a copy made from its entries behaves alike. */
export class BoundedMap<Value> extends Map<string, Value> {
  readonly #maxSize: number;

  constructor(maxSize: number, entries: Iterable<[string, Value]> = []) {
    super();
    this.#maxSize = maxSize;
    for (const [key, value] of entries) this.set(key, value);
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.#maxSize) {
      const [oldest = key] = this.keys();
      this.delete(oldest);
    }
    return this;
  }
}
