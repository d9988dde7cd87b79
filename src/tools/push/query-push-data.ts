import { sumOf } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { type Filter, type Selection, select } from '../../query/filter.js';
import { cursor, filterOf, fixedTypeFilter, maxBytes, name, positive, rowCount } from '../parameters.js';
import { noteOnPage } from '../results/empty-result.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';

/** Data that was pushed without a key gets the key `raw`, as in DalamudMCP. */
const keyOf = ({ subject }: RecordedEvent) => subject ?? 'raw';

export function selectPushed(key: string | undefined, filter: Filter): Selection {
  const pushed = { ...filter, types: ['push'] };
  if (key === undefined) return select(pushed);
  return select(pushed, { op: 'subject', subjects: [key], orMissing: key === 'raw', argument: 'key' });
}

export const toEntry = (event: RecordedEvent) => ({
  id: event.id,
  key: keyOf(event),
  data: event.data,
  timestamp: event.timestamp,
});

export const queryPushData = defineTool({
  name: 'query_push_data',
  module: 'push',
  description: `Data that plugins pushed, newest first. To other tools it is type push with the key as subject: get_state lists the keys, events_stats gives a series. ${UNTRUSTED}`,
  input: {
    key: name().optional(),
    ...fixedTypeFilter,
    ...cursor,
    beforeId: positive().optional(),
    count: rowCount(50),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { key, afterId, beforeId, streamId, count, maxBytes } = args;
    const selection = selectPushed(key, filterOf(args));
    const newestFirst = afterId === undefined;
    const query = { selection, newestFirst, afterId, beforeId, streamId, count, maxBytes, signal };
    const page = await log.page(query);
    const note = await noteOnPage(log, query, page);
    const total = sumOf((await log.types()).filter(selection.admits), (type) => type.count);
    return pageResult(page, maxBytes, toEntry, (position, entries) => ({ ...position, total, note, entries }));
  },
});
