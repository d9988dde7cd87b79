/** What a row of the `state` table takes besides its key and value. */
const ROW_BYTES = 32;

export function savedBytes(key: string, value: unknown): number {
  return value === undefined ? 0 : ROW_BYTES + Buffer.byteLength(key) + Buffer.byteLength(JSON.stringify(value));
}

/** The sizes of some saved values, with their total. */
export class StateSizes {
  total = 0;
  readonly #sizes = new Map<string, number>();

  get(key: string): number {
    return this.#sizes.get(key) ?? 0;
  }

  /** `undefined` is a deleted value. */
  set(key: string, value: unknown): void {
    const bytes = savedBytes(key, value);
    this.total += bytes - this.get(key);
    if (bytes === 0) this.#sizes.delete(key);
    else this.#sizes.set(key, bytes);
  }
}
