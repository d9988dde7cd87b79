import { select } from '../../query/filter.js';
import { cursor, filter, filterOf, includeImported, maxBytes, positive, rowCount } from '../parameters.js';
import { noteOnPage } from '../results/empty-result.js';
import { echoFilter, pageResult, UNTRUSTED, wholeEvent } from '../results/paging.js';
import { defineTool } from '../tool.js';

export const queryEvents = defineTool({
  name: 'query_events',
  module: 'events',
  description: `Read stored events, newest first (page with beforeId = nextBeforeId), or oldest first with afterId (page with lastId). historyLost: some were removed. gaps: a source missed some. Other tools share this filter and maxBytes. ${UNTRUSTED}`,
  input: {
    ...filter,
    types: filter.types.describe('* is any text: ["loot_*"]'),
    minLevel: filter.minLevel.describe('Such as warning; events with no level do not pass'),
    subject: filter.subject.describe('What the event is about, such as an actor id'),
    contains: filter.contains.describe('Text anywhere in data, any case'),
    since: filter.since.describe('Like before: inclusive; Unix ms, ISO 8601, today or an age such as 5m'),
    where: filter.where.describe(
      'On data; all must hold. = != > >= < <= ~ (contains) !~, in, not in, matches (regex), exists, missing: ["amount > 50000", "a.b ~ text", "job in (WHM, SCH)"]',
    ),
    mark: filter.mark.describe('From the latest mark of this name to the next mark'),
    includeImported,
    ...cursor,
    beforeId: positive().optional(),
    id: positive().optional().describe('Only this event'),
    count: rowCount(50),
    maxBytes: maxBytes.describe('Of the result: 16000 by default, 1 MiB at most'),
  },
  uses: ['log', 'status'],
  async handler(args, { log, status, signal }) {
    const { id, streamId, count, maxBytes } = args;
    const { afterId, beforeId } = id ? { afterId: id - 1, beforeId: id + 1 } : args;
    const applied = filterOf(args);
    const range = { afterId, beforeId, streamId, newestFirst: afterId === undefined };
    const query = { selection: select(applied), ...range, count, maxBytes, signal };
    const page = await log.page(query);
    const note = await noteOnPage(log, query, page);
    const metadata = { note, filter: echoFilter(applied, maxBytes), config: status.collection };
    return pageResult(page, maxBytes, wholeEvent, (position, events) => ({
      ...position,
      count: events.length,
      ...metadata,
      events,
    }));
  },
});
