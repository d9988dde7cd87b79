import { getOrCreate } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { Column, type Columns, type EnvelopeKey, type NumberRange, type RowReader } from '../../query/columns.js';
import type { BlockWriter } from './block-writer.js';
import { rangeOf } from './planes.js';

/** The events of a chunk or of raw rows. */
export interface Block extends Columns {
  copyRow(row: number, writer: BlockWriter): void;
}

/** A block of events that are objects already, as those of small commits are. */
export class EventBlock implements Block {
  readonly count: number;
  readonly idRange: NumberRange;
  readonly #events: readonly RecordedEvent[];
  readonly #columns = new Map<string, Column>();
  #ids: Float64Array | undefined;
  #timestamps: Float64Array | undefined;

  constructor(events: readonly RecordedEvent[]) {
    this.#events = events;
    this.count = events.length;
    this.idRange = [events[0]?.id ?? 0, events.at(-1)?.id ?? 0];
  }

  get ids(): Float64Array {
    this.#ids ??= new Float64Array(this.#events.map(({ id }) => id));
    return this.#ids;
  }

  get timestamps(): Float64Array {
    this.#timestamps ??= new Float64Array(this.#events.map(({ timestamp }) => timestamp));
    return this.#timestamps;
  }

  get timeRange(): NumberRange {
    return rangeOf(this.timestamps);
  }

  envelope(key: EnvelopeKey): Column {
    return this.#column(key, (event) => event[key]);
  }

  field(key: string): Column {
    return this.#column(`data.${key}`, ({ data }) => (data && Object.hasOwn(data, key) ? data[key] : undefined));
  }

  rangeOf(): undefined {}

  columnsWithText(): Column[] {
    return [this.envelope('subject'), Column.coded(this.#events.map(({ data }) => data))];
  }

  reader(): RowReader {
    return (row) => this.#at(row);
  }

  keysAt(row: number): string[] {
    return Object.keys(this.#at(row).data ?? {});
  }

  copyRow(row: number, writer: BlockWriter): void {
    writer.add(this.#at(row));
  }

  #column(name: string, read: (event: RecordedEvent) => unknown): Column {
    return getOrCreate(this.#columns, name, () => Column.from(this.count, (row) => read(this.#at(row))));
  }

  #at(row: number): RecordedEvent {
    const event = this.#events[row];
    if (!event) throw new RangeError(`A block has no row ${row}`);
    return event;
  }
}

export function eventsOf(block: Columns, fields?: readonly string[]): RecordedEvent[] {
  const read = block.reader(fields);
  return Array.from({ length: block.count }, (_, row) => read(row));
}
