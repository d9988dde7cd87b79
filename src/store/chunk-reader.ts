import { type Data, isData, type RecordedEvent } from '../events/event.js';
import { getOrCreate } from '../events/maps.js';
import type { Block, RowReader } from './block.js';
import { type ChunkHeader, LINE, NO_DATA, WHOLE } from './chunk-layout.js';
import { unpackColumn } from './column.js';
import { unpackFrame } from './frame.js';

const NEWLINE = 0x0a;

/** A decompressed chunk. Each column is parsed when it is first read. */
export class ChunkReader implements Block {
  readonly ids: number[];
  readonly contentBytes: number;
  readonly #lines: Buffer[] = [];
  readonly #columns = new Map<number, unknown[]>();
  readonly #header: ChunkHeader;

  /** Throws `corrupt_data` for a damaged frame. */
  constructor(frame: Buffer) {
    const content = unpackFrame(frame);
    this.contentBytes = content.length;
    for (let start = 0, end = content.indexOf(NEWLINE); end !== -1; end = content.indexOf(NEWLINE, start)) {
      this.#lines.push(content.subarray(start, end));
      start = end + 1;
    }
    this.#header = JSON.parse(String(this.#lines[LINE.header]));
    this.ids = this.#column(LINE.id).map(Number);
  }

  reader(fields?: readonly string[]): RowReader {
    const { kind, type } = this.#header;
    const timestamps = this.#column(LINE.timestamp);
    const sources = this.#column(LINE.source);
    const subjects = this.#column(LINE.subject);
    const imported = this.#column(LINE.imported);
    const readData = fields?.length === 0 ? undefined : this.#dataReader(fields);
    return (row) => {
      const id = Number(this.ids[row]);
      const event: RecordedEvent = { id, timestamp: Number(timestamps[row]), source: String(sources[row]), kind, type };
      const subject = subjects[row];
      if (typeof subject === 'string' || subject === null) event.subject = subject;
      const data = readData?.(row);
      if (data !== undefined) event.data = data;
      if (imported[row]) event.imported = true;
      return event;
    };
  }

  #dataReader(wanted?: readonly string[]): (row: number) => Data | null | undefined {
    const { fields, shapes } = this.#header;
    const codes = this.#column(LINE.shape);
    const whole = this.#sparseColumn(LINE.whole, (code) => code === WHOLE);
    const columns = fields.map((key, index) => {
      if (wanted && !wanted.includes(key)) return [];
      const inShape = shapes.map((shape) => shape.includes(index));
      return [{ key, values: this.#sparseColumn(LINE.fields + index, (code) => inShape[code] === true) }];
    });
    const columnsOfShape = shapes.map((shape) => shape.flatMap((index) => columns[index] ?? []));
    return (row) => {
      const code = Number(codes[row]);
      if (code === NO_DATA) return undefined;
      if (code === WHOLE) return isData(whole[row]) ? whole[row] : null;
      const data: Data = {};
      for (const { key, values } of columnsOfShape[code] ?? []) data[key] = values[row];
      return data;
    };
  }

  #parse(line: number): unknown[] {
    return unpackColumn(JSON.parse(String(this.#lines[line])));
  }

  #column(line: number): unknown[] {
    return getOrCreate(this.#columns, line, () => this.#parse(line));
  }

  /** Lines a column up with the rows, when only some shapes have a value in it. */
  #sparseColumn(line: number, hasValue: (shapeCode: number) => boolean): unknown[] {
    return getOrCreate(this.#columns, line, () => {
      const values = this.#parse(line);
      if (values.length === 0 || values.length === this.ids.length) return values;
      let next = 0;
      return this.#column(LINE.shape).map((code) => (hasValue(Number(code)) ? values[next++] : undefined));
    });
  }
}
