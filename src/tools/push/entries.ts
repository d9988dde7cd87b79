import type { RecordedEvent } from '../../events/event.js';
import { type Filter, type Selection, select } from '../../query/filter.js';

/** As in DalamudMCP, data that was pushed with no key is filed under `raw`. */
const keyOf = ({ subject }: RecordedEvent) => subject ?? 'raw';

export function pushedUnder(key: string | undefined, filter: Filter): Selection {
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
