import type { PackedColumn } from './column.js';
import { isPackable, type PlaneWriter } from './planes.js';

/** Fewer values than this are shortest as a plain list. */
const WORTH_PACKING = 3;
/** The most that V8 keeps on its own heap, where a typed array is cheap to make. */
const FIRST_CAPACITY = 8;
const SAMPLE = 64;

/** Whether most numbers are much nearer to the one before than to an arbitrary one, as ids, times and hit points are. */
function isSmooth(numbers: Float64Array, count: number): boolean {
  const sampled = Math.min(SAMPLE, count >> 1);
  let near = 0;
  for (let row = 1; row <= sampled; row++) {
    const number = numbers[row] ?? 0;
    const toArbitrary = Math.abs(number - (numbers[count - row] ?? 0));
    if (4 * Math.abs(number - (numbers[row - 1] ?? 0)) < toArbitrary) near++;
  }
  return 2 * near > sampled;
}

/** Takes one column's values. Whole numbers stand for themselves until any other value turns them all into codes. */
export class ColumnWriter {
  readonly #rows: number;
  #cells = new Float64Array(FIRST_CAPACITY);
  #count = 0;
  #codes: Map<unknown, number> | undefined;
  #last: unknown;
  #lastCell = 0;
  #changes = 0;

  /** `rows` is the most values that it will get. */
  constructor(rows: number) {
    this.#rows = rows;
  }

  /** Takes no `undefined`. */
  add(value: unknown): void {
    if (value !== this.#last) this.#change(value);
    if (this.#count === this.#cells.length) this.#grow();
    this.#cells[this.#count++] = this.#lastCell;
  }

  /** Call it once. */
  pack(planes: PlaneWriter): PackedColumn {
    const [cells, count] = [this.#cells, this.#count];
    const values = this.#codes && [...this.#codes.keys()];
    if (count >= WORTH_PACKING && this.#changes === 1) return { same: this.#last, count };
    if (count < WORTH_PACKING || (values && 2 * values.length > count)) {
      const list: unknown[] = [];
      for (let row = 0; row < count; row++) list.push(values ? values[cells[row] ?? 0] : cells[row]);
      return list;
    }
    if (values) return { values, codes: planes.pack(cells, count) };
    if (!isSmooth(cells, count)) return { integers: planes.pack(cells, count) };

    for (let row = count - 1; row > 0; row--) cells[row] = (cells[row] ?? 0) - (cells[row - 1] ?? 0);
    // A first step like the second lets even steps take no bytes at all.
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
    const codes = this.#codes ?? this.#turnIntoCodes();
    let code = codes.get(value);
    if (code === undefined) {
      code = codes.size;
      codes.set(value, code);
    }
    return code;
  }

  #turnIntoCodes(): Map<unknown, number> {
    this.#codes = new Map();
    for (let row = 0; row < this.#count; row++) this.#cells[row] = this.#codeOf(this.#cells[row]);
    return this.#codes;
  }
}
