// Events by column, as scans see them. A test or a sum then runs once for each distinct value, or over a typed array.
import type { RecordedEvent } from '../events/event.js';

export type EnvelopeKey = Exclude<keyof RecordedEvent, 'data'>;
/** Row numbers, ascending. They may be shared, so they are never changed in place. */
export type Rows = Uint32Array;
export type Codes = Uint8Array | Uint32Array;
export type RowReader = (row: number) => RecordedEvent;
export type NumberRange = readonly [min: number, max: number];

export const NO_ROWS: Rows = new Uint32Array();
const countingUp = (length: number) => new Uint32Array(length).map((_, row) => row);
const FIRST_ROWS = countingUp(1 << 15);

export const allRows = (count: number): Rows =>
  count <= FIRST_ROWS.length ? FIRST_ROWS.subarray(0, count) : countingUp(count);

/** One value for each row: a number, or the value at the row's code, or with no codes the only value. */
export class Column {
  /** In `numbers`, NaN stands for a row that has no value. Elsewhere `undefined` does. */
  private constructor(
    readonly numbers: Float64Array | undefined,
    readonly values: readonly unknown[],
    readonly codes: Codes | undefined,
  ) {}

  static ofNumbers(numbers: Float64Array): Column {
    return new Column(numbers, [], undefined);
  }

  static constant(value: unknown): Column {
    return new Column(undefined, [value], undefined);
  }

  /** A value may be in `values` more than once. Without `codes`, each is that of one row. */
  static coded(values: readonly unknown[], codes: Codes = allRows(values.length)): Column {
    return new Column(undefined, values, values.length > 1 ? codes : undefined);
  }

  static from(count: number, valueAt: (row: number) => unknown): Column {
    const known = new Map<unknown, number>();
    const codes = new Uint32Array(count);
    for (let row = 0; row < count; row++) {
      const value = valueAt(row);
      const code = known.get(value) ?? known.size;
      if (code === known.size) known.set(value, code);
      codes[row] = code;
    }
    return Column.coded([...known.keys()], codes);
  }

  get isConstant(): boolean {
    return !this.numbers && !this.codes;
  }

  at(row: number): unknown {
    if (!this.numbers) return this.values[this.codes ? (this.codes[row] ?? 0) : 0];
    const number = this.numbers[row];
    return Number.isNaN(number) ? undefined : number;
  }

  /** `convert` gives NaN for a value that is no number. */
  toNumbers(count: number, convert: (value: unknown) => number = Number): Float64Array {
    if (this.numbers) return this.numbers;
    const [numbers, converted, { codes }] = [new Float64Array(count), this.values.map(convert), this];
    if (!codes) return numbers.fill(converted[0] ?? Number.NaN);
    for (let row = 0; row < count; row++) numbers[row] = converted[codes[row] ?? 0] ?? Number.NaN;
    return numbers;
  }

  /** The rows whose value passes. Each value of a dictionary is tested at most once. */
  keep(rows: Rows, accepts: (value: unknown) => boolean): Rows {
    const { numbers, values, codes } = this;
    if (this.isConstant) return rows.length > 0 && accepts(values[0]) ? rows : NO_ROWS;
    const kept = new Uint32Array(rows.length);
    const verdicts = new Int8Array(values.length);
    let count = 0;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      if (numbers) {
        const number = numbers[row];
        if (accepts(Number.isNaN(number) ? undefined : number)) kept[count++] = row;
      } else {
        const code = codes?.[row] ?? 0;
        if (verdicts[code] === 0) verdicts[code] = accepts(values[code]) ? 1 : -1;
        if (verdicts[code] === 1) kept[count++] = row;
      }
    }
    return kept.subarray(0, count);
  }
}

export const ABSENT = Column.constant(undefined);

/** Some events, ascending by id. What it returns may be cached, and must not be changed. */
export interface Columns {
  readonly count: number;
  readonly ids: Float64Array;
  readonly timestamps: Float64Array;
  /** These two are known without reading their columns. */
  readonly idRange: NumberRange;
  readonly timeRange: NumberRange;
  envelope(key: EnvelopeKey): Column;
  /** A top-level key of `data`. */
  field(key: string): Column;
  /** The keys of a row's `data`. Rows with the same keys may give the same list. */
  keysAt(row: number): readonly string[];
  /** Known for some fields whose values are all numbers. */
  rangeOf(key: string): NumberRange | undefined;
  /** Those of the subject and of `data` in which a string may contain `needle`, which has been through `foldCase`. */
  columnsWithText(needle: string): Column[];
  /** Given `fields`, the events may lack the other keys of `data`, whose columns then stay packed. */
  reader(fields?: readonly string[]): RowReader;
}

/** Which columns something reads. */
export interface ColumnKeys {
  envelope: readonly EnvelopeKey[];
  fields: readonly string[];
}

export const columnsAt = (block: Columns, { envelope, fields }: ColumnKeys): Column[] => [
  ...envelope.map((key) => block.envelope(key)),
  ...fields.map((key) => block.field(key)),
];

/** An event that has only these keys, so that no other column is unpacked. */
export function partialEvent(block: Columns, keys: ColumnKeys, row: number): RecordedEvent {
  const event: RecordedEvent = { id: 0, timestamp: 0, source: '', kind: 'data', type: '', data: undefined };
  for (const key of keys.envelope) Reflect.set(event, key, block.envelope(key).at(row));
  const entries = keys.fields.map((key) => [key, block.field(key).at(row)]).filter(([, value]) => value !== undefined);
  if (entries.length > 0) event.data = Object.fromEntries(entries);
  return event;
}
