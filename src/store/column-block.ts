import type { Data, Kind, RecordedEvent } from '../events/event.js';
import type { Block, RowReader } from './block.js';
import { unpackColumn } from './column.js';
import { type Header, LINE, NO_DATA, NO_SUBJECT, WHOLE } from './layout.js';

const NEWLINE = 0x0a;

/** How far a reader has come in one column. */
interface ColumnCursor {
  key: string;
  values: unknown[];
  next: number;
}

/** Reads what `writeColumns` wrote. Each column is parsed when it is first needed. */
export class ColumnBlock implements Block {
  readonly ids: number[];
  readonly #content: Buffer;
  readonly #lineStarts = [0];
  readonly #columns: unknown[][] = [];
  readonly #header: Header;

  constructor(content: Buffer) {
    this.#content = content;
    for (let end = content.indexOf(NEWLINE); end !== -1; end = content.indexOf(NEWLINE, end + 1)) {
      this.#lineStarts.push(end + 1);
    }
    this.#header = JSON.parse(this.#line(LINE.header));
    this.ids = this.#column(LINE.id);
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
      const event: RecordedEvent = {
        id: ids[row] ?? 0,
        timestamp: timestamps[row] ?? 0,
        source: sources[row] ?? '',
        kind: kinds[row] ?? 'data',
        type: types[row] ?? '',
      };
      const subject = subjects[row];
      if (subject !== NO_SUBJECT) event.subject = subject;
      const data = readData?.(row);
      if (data !== undefined) event.data = data;
      if (imported[row]) event.imported = true;
      return event;
    };
  }

  /** A column has no place for rows that lack its key, so cursors are stepped from the last row read to the next. */
  #dataReader(wanted?: readonly string[]): (row: number) => Data | null | undefined {
    const { fields, shapes } = this.#header;
    const codes = this.#column<number>(LINE.shape);
    const whole = { key: '', values: this.#column<Data | null>(LINE.whole), next: 0 };
    const cursors = fields.map((key, index): ColumnCursor[] =>
      !wanted || wanted.includes(key) ? [{ key, values: this.#column(LINE.fields + index), next: 0 }] : [],
    );
    const cursorsOfShape = shapes.map((shape) => shape.flatMap((index) => cursors[index] ?? []));
    const cursorsAt = (row: number) => (codes[row] === WHOLE ? [whole] : (cursorsOfShape[codes[row] ?? NO_DATA] ?? []));
    let at = 0;
    return (row) => {
      for (; at < row; at++) for (const cursor of cursorsAt(at)) cursor.next++;
      while (at > row) for (const cursor of cursorsAt(--at)) cursor.next--;
      if (codes[row] === NO_DATA) return undefined;
      if (codes[row] === WHOLE) return whole.values[whole.next];
      const data: Data = {};
      for (const cursor of cursorsAt(at++)) data[cursor.key] = cursor.values[cursor.next++];
      return data;
    };
  }

  #line(line: number): string {
    return this.#content.toString('utf8', this.#lineStarts[line], this.#lineStarts[line + 1]);
  }

  #column<Value = unknown>(line: number): Value[] {
    this.#columns[line] ??= unpackColumn(JSON.parse(this.#line(line)));
    // The layout fixes what each line holds, and a checksum vouches for it.
    return this.#columns[line] as Value[];
  }
}
