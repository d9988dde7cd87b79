// What the recorder hands the SQL engine: only the chosen rows of the chosen columns.
import { isLargeInteger } from '../common/json.js';
import { Column, type Rows } from '../query/columns.js';

/** Numbers, with NaN for none; or the value at each code. */
export type Cells = Float64Array | { values: unknown[]; codes: Uint16Array };

export interface Batch {
  count: number;
  /** By key. The rows have no value in a column that is missing. */
  columns: Map<string, Cells>;
}

/** Small enough for 16-bit codes, and to be made and sent without holding up recording. */
export const MAX_BATCH_ROWS = 2048;

export type SqlType = 'BIGINT' | 'HUGEINT' | 'DOUBLE' | 'BOOLEAN' | 'VARCHAR' | 'JSON' | 'TIMESTAMP';

export interface ColumnPlan {
  name: string;
  /** Its key in the batches. */
  key: string;
  /** Gives the type if no row has a value. */
  example?: unknown;
  /** Its values are Unix ms, to be shown as a time. */
  isTime?: boolean;
}

export interface TablePlan {
  name: string;
  columns: ColumnPlan[];
}

/** The dictionary is made anew, because the block's own also has the values of rows that the caller may not see. */
export function cellsOf({ numbers, values, codes }: Column, rows: Rows): Cells {
  if (numbers) {
    const taken = new Float64Array(rows.length);
    for (let index = 0; index < rows.length; index++) taken[index] = numbers[rows[index] ?? 0] ?? Number.NaN;
    return taken;
  }
  const [used, newCodes] = [
    { values: [] as unknown[], codes: new Uint16Array(rows.length) },
    new Uint16Array(values.length),
  ];
  for (let index = 0; index < rows.length; index++) {
    const code = codes?.[rows[index] ?? 0] ?? 0;
    if (newCodes[code] === 0) newCodes[code] = used.values.push(values[code]);
    used.codes[index] = (newCodes[code] ?? 0) - 1;
  }
  return used;
}

export function cellsFrom<Item>(items: readonly Item[], read: (item: Item) => unknown): Cells {
  const values = items.map(read);
  const { values: distinct, codes } = Column.from(items.length, (row) => values[row]);
  return { values: [...distinct], codes: codes ? new Uint16Array(codes) : new Uint16Array(items.length) };
}

function typeOfValue(value: unknown): SqlType {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'BIGINT' : 'DOUBLE';
  if (typeof value === 'string') return isLargeInteger(value) && value.length < 39 ? 'HUGEINT' : 'VARCHAR';
  return typeof value === 'boolean' ? 'BOOLEAN' : 'JSON';
}

/** The one type that holds all of a column's values as they are. */
export class TypeFinder {
  readonly #seen = new Set<SqlType>();

  add(cells: Cells | unknown[]): this {
    if (cells instanceof Float64Array) {
      if (cells.some((number) => !Number.isNaN(number))) this.#seen.add('BIGINT');
      if (cells.some((number) => !Number.isSafeInteger(number) && !Number.isNaN(number))) this.#seen.add('DOUBLE');
    } else {
      for (const value of Array.isArray(cells) ? cells : cells.values) {
        if (value !== undefined && value !== null) this.#seen.add(typeOfValue(value));
      }
    }
    return this;
  }

  get type(): SqlType | undefined {
    if (this.#seen.size === 0) return undefined;
    if (this.#hasOnly('BIGINT')) return 'BIGINT';
    if (this.#hasOnly('BIGINT', 'DOUBLE')) return 'DOUBLE';
    // A whole number past 2^53 is stored as text. It is a number again unless it is among other text.
    if (this.#hasOnly('BIGINT', 'HUGEINT')) return 'HUGEINT';
    if (this.#hasOnly('VARCHAR', 'HUGEINT')) return 'VARCHAR';
    return this.#hasOnly('BOOLEAN') ? 'BOOLEAN' : 'JSON';
  }

  get isMixed(): boolean {
    return this.type === 'JSON' && !this.#hasOnly('JSON');
  }

  #hasOnly(...types: SqlType[]): boolean {
    return [...this.#seen].every((type) => types.includes(type));
  }
}
