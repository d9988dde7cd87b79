import type { RecordedEvent } from '../../events/event.js';
import type { Digest } from '../../query/digest.js';

export type RowReader = (row: number) => RecordedEvent;

/**
 * The events of a chunk or raw row, ascending by id. They may be cached, so readers must not modify them. Given
 * `fields`, `reader` may omit the other keys of `data` to avoid parsing their columns.
 */
export interface Block {
  readonly ids: readonly number[];
  /** Present only if checking it is cheaper than reading the rows. */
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
