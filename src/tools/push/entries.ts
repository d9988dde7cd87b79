import type { RecordedEvent } from '../../events/event.js';
import { type Filter, type Selection, select } from '../../query/filter.js';

/** As in DalamudMCP, data that was pushed with no key is filed under `raw`. */
const keyOf = ({ subject }: RecordedEvent) => subject ?? 'raw';

export function pushedUnder(key: string | undefined, filter: Filter): Selection {
  const ofKey = { fields: [], holds: (event: RecordedEvent) => key === undefined || keyOf(event) === key };
  return select({ ...filter, types: ['push'] }, ofKey);
}

export const toEntry = (event: RecordedEvent) => ({
  id: event.id,
  key: keyOf(event),
  data: event.data,
  timestamp: event.timestamp,
});
