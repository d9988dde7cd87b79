import type { RecordedEvent } from '../../events/event.js';
import { type Filter, type Selection, select } from '../../query/filter.js';

/** Data that was pushed without a key gets the key `raw`, as in DalamudMCP. */
const keyOf = ({ subject }: RecordedEvent) => subject ?? 'raw';

export function selectPushed(key: string | undefined, filter: Filter): Selection {
  const pushed = { ...filter, types: ['push'] };
  if (key === undefined) return select(pushed);
  return select(pushed, { op: 'subject', subjects: [key], orMissing: key === 'raw' });
}

export const toEntry = (event: RecordedEvent) => ({
  id: event.id,
  key: keyOf(event),
  data: event.data,
  timestamp: event.timestamp,
});
