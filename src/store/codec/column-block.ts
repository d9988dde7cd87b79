import { foldCase } from '../../common/text.js';
import type { Data, Kind, RecordedEvent } from '../../events/event.js';
import type { Digest } from '../../query/digest.js';
import type { Block, RowReader } from './block.js';
import { unpackColumn } from './column.js';
import { type Header, LINE, NO_DATA, NO_SUBJECT, WHOLE } from './layout.js';

const NEWLINE = 0x0a;

interface Field {
  key: string;
  values: unknown[];
  /** How many of the values have been assigned to a row so far. */
  assigned: number;
}

/** Columns skip rows that lack their key, so this maps a row's nth value to its index in that value's column. */
function indexValues(shapes: number[], fieldsOf: (shape?: number) => Field[]): (row: number, nth: number) => number {
  const starts = new Uint32Array(shapes.length + 1);
  for (let row = 0; row < shapes.length; row++) starts[row + 1] = (starts[row] ?? 0) + fieldsOf(shapes[row]).length;
  const indexes = new Uint32Array(starts[shapes.length] ?? 0);
  let next = 0;
  for (const shape of shapes) for (const field of fieldsOf(shape)) indexes[next++] = field.assigned++;
  return (row, nth) => indexes[(starts[row] ?? 0) + nth] ?? 0;
}

/** Searches JSON unparsed. Both small sigmas match, as an adjacent escape changes which one `toLowerCase` gives. */
function jsonMayHold(json: string, needle: string): boolean {
  const escaped = JSON.stringify(needle).slice(1, -1);
  // The letter of an escape may compose with a mark after it, as \n does with a tilde.
  if (/\\\w|\p{M}/u.test(escaped)) return true;
  const fold = (text: string) => foldCase(text).replaceAll('ς', 'σ');
  return fold(json).includes(fold(escaped));
}

/** Reads what `writeBlock` wrote. Each column is parsed when it is first needed. */
export class ColumnBlock implements Block {
  readonly #content: Buffer;
  readonly #lineStarts = [0];
  readonly #columns: unknown[][] = [];
  readonly #header: Header;
  readonly #planes: Uint8Array;

  constructor(content: Buffer) {
    this.#content = content;
    const endOfLine = (start: number) => content.indexOf(NEWLINE, start) + 1;
    let end = endOfLine(0);
    this.#header = JSON.parse(content.toString('utf8', 0, end));
    for (let line = LINE.header + 1; line < LINE.fields + this.#header.fields.length; line++) {
      this.#lineStarts.push(end);
      end = endOfLine(end);
    }
    this.#lineStarts.push(end);
    this.#planes = content.subarray(end);
  }

  get ids(): number[] {
    return this.#column(LINE.id);
  }

  get digest(): Digest {
    return {
      hasSource: (source) => this.#column(LINE.source).includes(source),
      hasSubject: (subject) => this.#column(LINE.subject).includes(subject),
      hasText: (needle) => jsonMayHold(this.#text(LINE.subject, this.#lineStarts.length - 1), needle),
    };
  }

  /** The keys of `data` that have columns. */
  get fields(): string[] {
    return this.#header.fields;
  }

  get contentBytes(): number {
    return this.#content.length;
  }

  reader(fields?: readonly string[]): RowReader {
    const { ids } = this;
    const timestamps = this.#column<number>(LINE.timestamp);
    const sources = this.#column<string>(LINE.source);
    const kinds = this.#column<Kind>(LINE.kind);
    const types = this.#column<string>(LINE.type);
    const subjects = this.#column<string | null | typeof NO_SUBJECT>(LINE.subject);
    const imported = this.#column<number>(LINE.imported);
    const readData = fields?.length === 0 ? undefined : this.#dataReader(fields);
    return (row) => {
      const id = ids[row] ?? 0;
      const timestamp = timestamps[row] ?? 0;
      const source = sources[row] ?? '';
      const kind = kinds[row] ?? 'data';
      const type = types[row] ?? '';
      const subject = subjects[row];
      const data = readData?.(row);
      // Most events have a subject and data, and V8 builds a single object literal fastest.
      if (subject !== NO_SUBJECT && data !== undefined && !imported[row]) {
        return { id, timestamp, source, kind, type, subject, data };
      }
      const event: RecordedEvent = { id, timestamp, source, kind, type };
      if (subject !== NO_SUBJECT) event.subject = subject;
      if (data !== undefined) event.data = data;
      if (imported[row]) event.imported = true;
      return event;
    };
  }

  #dataReader(wanted?: readonly string[]): (row: number) => Data | null | undefined {
    const shapes = this.#column<number>(LINE.shape);
    const whole = { key: '', values: this.#column<Data | null>(LINE.whole), assigned: 0 };
    const fields = this.#header.fields.map((key, index): Field[] =>
      !wanted || wanted.includes(key) ? [{ key, values: this.#column(LINE.fields + index), assigned: 0 }] : [],
    );
    const ofShape = this.#header.shapes.map((shape) => shape.flatMap((index) => fields[index] ?? []));
    const fieldsOf = (shape = NO_DATA) => (shape >= 0 && ofShape[shape]) || (shape === WHOLE ? [whole] : []);
    const isSparse = ({ values }: Field) => values.length > 0 && values.length < shapes.length;
    const indexOf = [whole, ...fields.flat()].some(isSparse) ? indexValues(shapes, fieldsOf) : undefined;
    return (row) => {
      const shape = shapes[row];
      if (shape === NO_DATA) return undefined;
      if (shape === WHOLE) return whole.values[indexOf?.(row, 0) ?? row];
      const data: Data = {};
      let nth = 0;
      for (const { key, values } of fieldsOf(shape)) data[key] = values[indexOf?.(row, nth++) ?? row];
      return data;
    };
  }

  #text(firstLine: number, endLine: number): string {
    return this.#content.toString('utf8', this.#lineStarts[firstLine], this.#lineStarts[endLine]);
  }

  #column<Value = unknown>(line: number): Value[] {
    this.#columns[line] ??= unpackColumn(JSON.parse(this.#text(line, line + 1)), this.#planes);
    // The cast is safe: the layout fixes each line's type, and the content has passed its checksum.
    return this.#columns[line] as Value[];
  }
}
