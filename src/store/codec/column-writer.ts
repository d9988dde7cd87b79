import type { PackedColumn } from './column.js';
import { isPackable, type PlaneWriter } from './planes.js';

/** Fewer values than this are shortest as a plain list. */
const MIN_VALUES_TO_PACK = 3;
/** The longest Float64Array that V8 allocates on its own heap, where allocation is cheap. */
const FIRST_CAPACITY = 8;
const SAMPLE = 64;

/** Whether most numbers are close to their predecessor, as ids, times and hit points are, so that deltas are small. */
function suitsDeltas(numbers: Float64Array, count: number): boolean {
  const sampled = Math.min(SAMPLE, count >> 1);
  let near = 0;
  for (let row = 1; row <= sampled; row++) {
    const number = numbers[row] ?? 0;
    const toArbitrary = Math.abs(number - (numbers[count - row] ?? 0));
    if (4 * Math.abs(number - (numbers[row - 1] ?? 0)) < toArbitrary) near++;
  }
  return 2 * near > sampled;
}

/** Collects a column's values. Integers are kept as they are until any other value forces dictionary encoding. */
export class ColumnWriter {
  readonly #rows: number;
  #cells = new Float64Array(FIRST_CAPACITY);
  #count = 0;
  #codes: Map<unknown, number> | undefined;
  #last: unknown;
  #lastCell = 0;
  #changes = 0;

  /** `rows` is the most values that will be added. */
  constructor(rows: number) {
    this.#rows = rows;
  }

  /** The value must not be `undefined`. */
  add(value: unknown): void {
    if (value !== this.#last) this.#change(value);
    if (this.#count === this.#cells.length) this.#grow();
    this.#cells[this.#count++] = this.#lastCell;
  }

  /** Call this only once: it overwrites the collected values. */
  pack(planes: PlaneWriter): PackedColumn {
    const [cells, count] = [this.#cells, this.#count];
    const values = this.#codes && [...this.#codes.keys()];
    if (count >= MIN_VALUES_TO_PACK && this.#changes === 1) return { same: this.#last, count };
    if (count < MIN_VALUES_TO_PACK || (values && 2 * values.length > count)) {
      const list: unknown[] = [];
      for (let row = 0; row < count; row++) list.push(values ? values[cells[row] ?? 0] : cells[row]);
      return list;
    }
    if (values) return { values, codes: planes.pack(cells, count) };
    if (!suitsDeltas(cells, count)) return { integers: planes.pack(cells, count) };

    for (let row = count - 1; row > 0; row--) cells[row] = (cells[row] ?? 0) - (cells[row - 1] ?? 0);
    // Make the first delta equal the second, so that evenly spaced numbers need no bytes at all.
    const step = cells[1] ?? 0;
    const from = (cells[0] ?? 0) - step;
    cells[0] = step;
    return { from, deltas: planes.pack(cells, count) };
  }

  #change(value: unknown): void {
    this.#lastCell = !this.#codes && isPackable(value) ? value : this.#codeOf(value);
    this.#last = value;
    this.#changes++;
  }

  #grow(): void {
    const cells = new Float64Array(Math.min(this.#rows, 128 * this.#count));
    cells.set(this.#cells);
    this.#cells = cells;
  }

  #codeOf(value: unknown): number {
    const codes = this.#codes ?? this.#switchToDictionary();
    let code = codes.get(value);
    if (code === undefined) {
      code = codes.size;
      codes.set(value, code);
    }
    return code;
  }

  #switchToDictionary(): Map<unknown, number> {
    this.#codes = new Map();
    for (let row = 0; row < this.#count; row++) this.#cells[row] = this.#codeOf(this.#cells[row]);
    return this.#codes;
  }
}
