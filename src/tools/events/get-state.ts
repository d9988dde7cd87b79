import type { RecordedEvent } from '../../events/event.js';
import type { Condition } from '../../query/conditions.js';
import { type Filter, select } from '../../query/filter.js';
import { isLater, scopeOf, stateFilter, stateKey } from '../../query/state.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { filter, filterOf, includeImported, instant, maxBytes, positive, rowCount } from '../parameters.js';
import { explainEmpty } from '../results/empty-result.js';
import { echoFilter, pageResult, UNTRUSTED, wholeEvent } from '../results/paging.js';
import { defineTool } from '../tool.js';

const STATE_KEYS = { envelope: ['source', 'type', 'subject', 'imported'], fields: [] } as const;

async function latestIds(log: EventLog, filter: Filter, signal?: AbortSignal) {
  const selection = select(filter);
  const latest = new Map<string, RecordedEvent>();
  let skippedImported = 0;
  for (const { latest: event, count } of await log.census(selection, STATE_KEYS, signal)) {
    const key = stateKey(event);
    const known = latest.get(key);
    if (selection.passesOver(event)) skippedImported += count;
    else if (!known || isLater(event, known)) latest.set(key, event);
  }
  return { ids: [...latest.values()].map(({ id }) => id), skippedImported };
}

export const getState = defineTool({
  name: 'get_state',
  module: 'events',
  description: `The latest event per source, type and subject, now or at a past time. Without types or kinds: state, data and telemetry. ${UNTRUSTED}`,
  input: {
    ...filter,
    includeImported,
    at: instant().optional(),
    beforeId: positive().optional(),
    count: rowCount(100),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { at = args.before, beforeId, count, maxBytes } = args;
    const applied = stateFilter(filterOf({ ...args, before: at }));
    const { ids, skippedImported } = await latestIds(log, { includeImported: false, ...scopeOf(applied) }, signal);

    const selection = select(applied, { op: 'id', ids });
    const page = await log.page({ selection, newestFirst: true, beforeId, count, maxBytes, signal });
    const within: Condition[] = ids.length > 0 ? [{ op: 'id', ids }] : [];
    const note = page.events.length === 0 ? await explainEmpty(log, selection, { within, signal }) : undefined;
    const metadata = {
      skippedImported: skippedImported || undefined,
      note: note && ids.length > 0 ? `Only the latest events count. ${note}` : note,
      filter: echoFilter(applied, maxBytes),
    };
    return pageResult(page, maxBytes, wholeEvent, (position, events) => ({
      ...position,
      count: events.length,
      ...metadata,
      events,
    }));
  },
});
