import type { RecordedEvent } from '../../events/event.js';
import type { Digest } from '../../query/digest.js';

export type RowReader = (row: number) => RecordedEvent;

/**
 * Events ascending by id: a chunk or a raw row. They may be shared with a cache, so no reader may change them. With
 * `fields`, an event's `data` may lack every other key, which spares the parsing of their columns.
 */
export interface Block {
  readonly ids: readonly number[];
  /** Given if it costs less than reading the rows. */
  readonly digest?: Digest;
  reader(fields?: readonly string[]): RowReader;
}

export function blockOf(events: readonly RecordedEvent[]): Block {
  const read: RowReader = (row) => {
    const event = events[row];
    if (!event) throw new RangeError(`A block has no row ${row}`);
    return event;
  };
  return { ids: events.map(({ id }) => id), reader: () => read };
}

export function eventsOf(block: Block, fields?: readonly string[]): RecordedEvent[] {
  const read = block.reader(fields);
  return block.ids.map((_, row) => read(row));
}
