import { getOrCreate } from '../../common/collections.js';
import { type Data, isData, type Kind, type RecordedEvent } from '../../events/event.js';
import { ABSENT, Column, type EnvelopeKey, type NumberRange, type RowReader } from '../../query/columns.js';
import type { Block } from './block.js';
import type { BlockWriter, StoredShape } from './block-writer.js';
import { type BlockContent, COLUMN, NO_DATA, NO_SUBJECT, type PackedColumn, WHOLE } from './layout.js';
import { unpackNumbers } from './numbers.js';
import { rangeOf, unpackCodes } from './planes.js';
import { mayHoldText, unpackValues } from './values.js';

function unpack(packed: PackedColumn, content: BlockContent): Column {
  if (Array.isArray(packed)) return Column.coded(packed);
  if ('same' in packed) return Column.constant(packed.same);
  if (!('values' in packed)) return Column.ofNumbers(unpackNumbers(packed, content));
  return Column.coded(unpackValues(packed.values, content), packed.codes && unpackCodes(packed.codes, content));
}

function lengthOf(packed: PackedColumn): number {
  if (Array.isArray(packed)) return packed.length;
  if ('same' in packed) return packed.count;
  if ('values' in packed) return Array.isArray(packed.codes) ? packed.codes.length : (packed.codes?.count ?? 0);
  const cells = 'doubles' in packed ? packed.doubles : 'integers' in packed ? packed.integers : packed.deltas;
  return Array.isArray(cells) ? cells.length : cells.count;
}

/** A column has no values for the rows that lack its key, so this says where each value of each row is. */
interface Places {
  /** A row's places begin at this index of `places`, in the order of its keys. */
  starts: Uint32Array;
  places: Uint32Array;
}

/** Reads what a `BlockWriter` wrote. Each column is unpacked when it is first needed. */
export class ColumnBlock implements Block {
  readonly count: number;
  readonly #content: BlockContent;
  readonly #stored: Column[] = [];
  readonly #byRow = new Map<string, Column>();
  readonly #numbers: Float64Array[] = [];
  readonly #keys: string[][];
  #places: Places | undefined;
  #copying: { envelope: Column[]; shapes: StoredShape[] } | undefined;

  constructor(content: BlockContent) {
    this.#content = content;
    this.count = lengthOf(content.column(COLUMN.id)) || this.#column(COLUMN.id).values.length;
    this.#keys = content.header.shapes.map((shape) => shape.map((field) => content.header.fields[field] ?? ''));
  }

  get ids(): Float64Array {
    return this.#numbersOf(COLUMN.id);
  }

  get timestamps(): Float64Array {
    return this.#numbersOf(COLUMN.timestamp);
  }

  get idRange(): NumberRange {
    return this.#rangeAt(COLUMN.id) ?? rangeOf(this.ids);
  }

  get timeRange(): NumberRange {
    return this.#rangeAt(COLUMN.timestamp) ?? rangeOf(this.timestamps);
  }

  /** About the memory that it takes with all its columns unpacked. */
  get unpackedBytes(): number {
    const values = this.#keys.reduce((most, { length }) => Math.max(most, length), 0) + COLUMN.shape;
    return 2 * this.#content.bytes + 4 * values * this.count;
  }

  envelope(key: EnvelopeKey): Column {
    const column = this.#column(COLUMN[key]);
    if (key !== 'subject' && key !== 'imported') return column;
    return getOrCreate(this.#byRow, key, () => {
      const convert = (value: unknown) => (value === NO_SUBJECT ? undefined : key === 'imported' || value);
      return column.numbers
        ? Column.coded([undefined, true], new Uint8Array(column.numbers))
        : Column.coded(column.values.map(convert), column.codes);
    });
  }

  field(key: string): Column {
    const field = this.#content.header.fields.indexOf(key);
    if (!this.#hasWhole) return field < 0 ? ABSENT : this.#fieldByRow(field);
    return getOrCreate(this.#byRow, `data.${key}`, () => {
      const read = this.#dataReader([key]);
      return Column.from(this.count, (row) => {
        const data = read(row);
        return data && Object.hasOwn(data, key) ? data[key] : undefined;
      });
    });
  }

  rangeOf(key: string): NumberRange | undefined {
    const field = this.#content.header.fields.indexOf(key);
    return field < 0 || this.#hasWhole ? undefined : this.#rangeAt(COLUMN.fields + field);
  }

  columnsWithText(needle: string): Column[] {
    const mayHold = (index: number) => {
      const packed = this.#content.column(index);
      if (Array.isArray(packed) || 'same' in packed) return true;
      return 'values' in packed && mayHoldText(packed.values, this.#content, needle);
    };
    const columns = mayHold(COLUMN.subject) ? [this.envelope('subject')] : [];
    const fields = [...this.#content.header.fields.keys()].filter((field) => mayHold(COLUMN.fields + field));
    if (!this.#hasWhole) return [...columns, ...fields.map((field) => this.#fieldByRow(field))];
    return fields.length > 0 || mayHold(COLUMN.whole)
      ? [...columns, Column.from(this.count, this.#dataReader())]
      : columns;
  }

  reader(fields?: readonly string[]): RowReader {
    const { ids, timestamps } = this;
    const [sources, kinds, types] = [this.envelope('source'), this.envelope('kind'), this.envelope('type')];
    const [subjects, imported] = [this.envelope('subject'), this.envelope('imported')];
    const readData = fields?.length === 0 ? undefined : this.#dataReader(fields);
    return (row) => {
      const id = ids[row] ?? 0;
      const timestamp = timestamps[row] ?? 0;
      // The casts are safe: the layout fixes each column's type, and the content has passed its checksum.
      const source = sources.at(row) as string;
      const kind = kinds.at(row) as Kind;
      const type = types.at(row) as string;
      const subject = subjects.at(row) as RecordedEvent['subject'];
      const data = readData?.(row);
      const isImported = imported.at(row);
      // Most events have a subject and data, and V8 builds a single object literal fastest.
      if (subject !== undefined && data !== undefined && !isImported) {
        return { id, timestamp, source, kind, type, subject, data };
      }
      const event: RecordedEvent = { id, timestamp, source, kind, type };
      if (subject !== undefined) event.subject = subject;
      if (data !== undefined) event.data = data;
      if (isImported) event.imported = true;
      return event;
    };
  }

  keysAt(row: number): readonly string[] {
    const shape = this.#numbersOf(COLUMN.shape)[row] ?? NO_DATA;
    return shape >= 0 ? (this.#keys[shape] ?? []) : Object.keys(this.#dataAt(row, shape) ?? {});
  }

  copyRow(row: number, writer: BlockWriter): void {
    this.#copying ??= {
      envelope: Array.from({ length: COLUMN.shape }, (_, index) => this.#column(index)),
      shapes: this.#content.header.shapes.map((shape, code) => ({
        keys: this.#keys[code] ?? [],
        columns: shape.map((field) => this.#column(COLUMN.fields + field)),
      })),
    };
    const code = this.#numbersOf(COLUMN.shape)[row] ?? NO_DATA;
    const shape = code >= 0 ? this.#copying.shapes[code] : undefined;
    const { starts, places } = this.#placesOfValues();
    writer.copyEnvelope(this.#copying.envelope, row);
    if (!shape || !writer.copyData(shape, places, starts[row] ?? 0)) writer.addData(this.#dataAt(row, code));
  }

  get #hasWhole(): boolean {
    const packed = this.#content.column(COLUMN.whole);
    return !Array.isArray(packed) || packed.length > 0;
  }

  #dataAt(row: number, shape: number): Data | null | undefined {
    if (shape === NO_DATA) return undefined;
    const { starts, places } = this.#placesOfValues();
    const valueAt = (column: number, nth: number) => this.#column(column).at(places[(starts[row] ?? 0) + nth] ?? 0);
    if (shape === WHOLE) {
      const data = valueAt(COLUMN.whole, 0);
      return isData(data) ? data : null;
    }
    const { fields, shapes } = this.#content.header;
    return Object.fromEntries(
      (shapes[shape] ?? []).map((field, nth) => [fields[field], valueAt(COLUMN.fields + field, nth)]),
    );
  }

  #dataReader(wanted?: readonly string[]): (row: number) => Data | null | undefined {
    const shapes = this.#numbersOf(COLUMN.shape);
    const isUniform = this.#column(COLUMN.shape).isConstant;
    const { starts, places } = isUniform ? {} : this.#placesOfValues();
    const ofShape = this.#content.header.shapes.map((shape, code) =>
      shape.flatMap((field, nth) => {
        const key = this.#keys[code]?.[nth] ?? '';
        return !wanted || wanted.includes(key) ? [{ key, nth, column: this.#column(COLUMN.fields + field) }] : [];
      }),
    );
    return (row) => {
      const shape = shapes[row] ?? NO_DATA;
      if (shape < 0) return this.#dataAt(row, shape);
      const data: Data = {};
      for (const { key, nth, column } of ofShape[shape] ?? []) {
        data[key] = column.at(places ? (places[(starts?.[row] ?? 0) + nth] ?? 0) : row);
      }
      return data;
    };
  }

  #placesOfValues(): Places {
    if (this.#places) return this.#places;
    const { fields, shapes } = this.#content.header;
    const [codes, whole] = [this.#numbersOf(COLUMN.shape), [fields.length]];
    const fieldsOf = (code = NO_DATA) => (code >= 0 && shapes[code]) || (code === WHOLE ? whole : []);
    const starts = new Uint32Array(this.count + 1);
    for (let row = 0; row < this.count; row++) starts[row + 1] = (starts[row] ?? 0) + fieldsOf(codes[row]).length;
    const [places, taken] = [new Uint32Array(starts[this.count] ?? 0), new Uint32Array(fields.length + 1)];
    for (let row = 0, next = 0; row < this.count; row++) {
      for (const field of fieldsOf(codes[row])) {
        places[next++] = taken[field] ?? 0;
        taken[field] = (taken[field] ?? 0) + 1;
      }
    }
    this.#places = { starts, places };
    return this.#places;
  }

  /** Spreads a field's column over all rows, with no value in those that lack its key. */
  #fieldByRow(field: number): Column {
    const stored = this.#column(COLUMN.fields + field);
    const packed = this.#content.column(COLUMN.fields + field);
    if ((lengthOf(packed) || stored.values.length) === this.count) return stored;
    return getOrCreate(this.#byRow, String(field), () => {
      const [shapes, has] = [
        this.#numbersOf(COLUMN.shape),
        this.#content.header.shapes.map((keys) => keys.includes(field)),
      ];
      const { numbers, values, codes } = stored;
      const cells = numbers
        ? new Float64Array(this.count).fill(Number.NaN)
        : new Uint32Array(this.count).fill(values.length);
      for (let row = 0, next = 0; row < this.count; row++) {
        const shape = shapes[row] ?? NO_DATA;
        if (shape >= 0 && has[shape]) cells[row] = (numbers ?? codes)?.[next++] ?? 0;
      }
      return cells instanceof Float64Array ? Column.ofNumbers(cells) : Column.coded([...values, undefined], cells);
    });
  }

  #rangeAt(index: number): NumberRange | undefined {
    const packed = this.#content.column(index);
    return 'range' in packed ? packed.range : undefined;
  }

  #numbersOf(index: number): Float64Array {
    this.#numbers[index] ??= this.#column(index).toNumbers(this.count);
    return this.#numbers[index];
  }

  #column(index: number): Column {
    this.#stored[index] ??= unpack(this.#content.column(index), this.#content);
    return this.#stored[index];
  }
}
