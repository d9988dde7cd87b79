import type { Column } from '../../query/columns.js';
import type { PackedColumn, Planes } from './layout.js';
import { packNumbers, suitsDeltas } from './numbers.js';
import { packIntegers, rangeOf } from './planes.js';
import { packValues } from './values.js';

/** Fewer values than this are shortest as a plain list. */
const MIN_VALUES_TO_PACK = 16;
/** The longest Float64Array that V8 allocates on its own heap, where allocation is cheap. */
const FIRST_CAPACITY = 8;
/** After this many distinct values that seldom repeated, a column is taken to be free text and looks up no more. */
const LOOKUPS_TRIED = { commit: 64, sealing: 1024 };
const MAX_NUMBERS_IN_DICTIONARY = 256;

/** Collects a column's values. Numbers are kept as they are until any other value forces a dictionary. */
export class ColumnWriter {
  /** The length of the strings that it holds. */
  textLength = 0;
  readonly #rows: number;
  readonly #isSealing: boolean;
  #cells = new Float64Array(FIRST_CAPACITY);
  #count = 0;
  #values: unknown[] | undefined;
  #codes: Map<unknown, number> | undefined;
  #last: unknown;
  #lastCode = 0;

  /** `rows` is the most values that will be added. Sealing spends more time than a commit does, to save bytes. */
  constructor(rows: number, isSealing: boolean) {
    this.#rows = rows;
    this.#isSealing = isSealing;
  }

  /** The value must not be `undefined`. */
  add(value: unknown): void {
    if (typeof value === 'number' && !this.#values) this.#push(value);
    else {
      if (value !== this.#last) this.#change(value);
      this.#push(this.#lastCode);
    }
  }

  copy(column: Column, index: number): void {
    if (column.numbers && !this.#values) this.#push(column.numbers[index] ?? 0);
    else this.add(column.at(index));
  }

  /** Call this only once: it overwrites the collected values. */
  pack(pieces: Uint8Array[]): PackedColumn {
    const count = this.#count;
    const cells = this.#cells.subarray(0, count);
    const valueAt = (cell: number) => (this.#values ? this.#values[cell] : cell);
    const range = rangeOf(cells);
    if (count > 1 && range[0] === range[1]) return { same: valueAt(range[0]), count };
    if (count < MIN_VALUES_TO_PACK) return Array.from(cells, valueAt);
    if (!this.#values && this.#isSealing && hasFewLongNumbers(cells, range)) this.#startDictionary();
    const values = this.#values;
    if (!values) return packNumbers(cells, pieces);
    if (values.length === count) return { values: packValues(values, pieces, this.#isSealing) };
    if (2 * values.length > count) return { values: packValues(Array.from(cells, valueAt), pieces, this.#isSealing) };
    return { values: packValues(values, pieces, this.#isSealing), codes: packCodes(cells, pieces, this.#isSealing) };
  }

  #push(cell: number): void {
    if (this.#count === this.#cells.length) this.#grow();
    this.#cells[this.#count++] = cell;
  }

  #grow(): void {
    const cells = new Float64Array(Math.min(this.#rows, this.#count * (this.#count === FIRST_CAPACITY ? 128 : 4)));
    cells.set(this.#cells);
    this.#cells = cells;
  }

  #change(value: unknown): void {
    const values = this.#values ?? this.#startDictionary();
    const codes = typeof value === 'object' && value !== null ? undefined : this.#codes;
    let code = codes?.get(value);
    if (code === undefined) {
      code = values.push(value) - 1;
      codes?.set(value, code);
      if (typeof value === 'string') this.textLength += value.length;
      const tried = this.#isSealing ? LOOKUPS_TRIED.sealing : LOOKUPS_TRIED.commit;
      if (code > tried && 8 * code > 7 * this.#count) this.#codes = undefined;
    }
    this.#last = value;
    this.#lastCode = code;
  }

  #startDictionary(): unknown[] {
    const codes = new Map<unknown, number>();
    for (let row = 0; row < this.#count; row++) {
      const number = this.#cells[row];
      const code = codes.get(number) ?? codes.size;
      if (code === codes.size) codes.set(number, code);
      this.#cells[row] = code;
    }
    this.#codes = codes;
    this.#values = [...codes.keys()];
    return this.#values;
  }
}

/** An actor's id and name have the same codes, so a plane that the block has already is used again. */
function packCodes(cells: Float64Array, pieces: Uint8Array[], isSealing: boolean): Planes {
  const codes = packIntegers(cells, pieces);
  const plane = isSealing && codes.width === 1 && pieces[codes.at];
  const at = plane ? pieces.findIndex((piece) => Buffer.compare(piece, plane) === 0) : codes.at;
  if (at < codes.at) pieces.pop();
  return { ...codes, at };
}

/** Such as the ids of actions, or the players' maximum HP. A code of one byte then says as much as the number. */
function hasFewLongNumbers(numbers: Float64Array, [min, max]: [number, number]): boolean {
  if ((max - min < 256 && Number.isInteger(min) && Number.isInteger(max)) || suitsDeltas(numbers)) return false;
  const [distinct, most] = [new Set<number>(), Math.min(MAX_NUMBERS_IN_DICTIONARY, numbers.length / 4)];
  for (let row = 0; row < numbers.length && distinct.size <= most; row++) distinct.add(numbers[row] ?? 0);
  return distinct.size <= most;
}
