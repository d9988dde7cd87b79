import type { Kind, RecordedEvent } from '../../events/event.js';
import type { Condition } from '../../query/conditions.js';
import { type Filter, select } from '../../query/filter.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { filter, filterOf, includeImported, instant, maxBytes, positive, rowCount } from '../parameters.js';
import { explainEmpty } from '../results/empty-result.js';
import { echoFilter, pageResult, UNTRUSTED, wholeEvent } from '../results/paging.js';
import { defineTool } from '../tool.js';

/** The kinds whose latest event is a current value, unlike a chat line or a hit. */
const STATEFUL_KINDS: Kind[] = ['state', 'data', 'telemetry'];

const isLater = (a: RecordedEvent, b: RecordedEvent) => (a.timestamp - b.timestamp || a.id - b.id) > 0;

async function latestIds(log: EventLog, filter: Filter, signal?: AbortSignal) {
  const selection = select(filter);
  const latest = new Map<string, RecordedEvent>();
  let skippedImported = 0;
  await log.scan(selection, { order: 'any', fields: [], signal }, (event) => {
    const key = JSON.stringify([event.source, event.type, event.subject]);
    const known = latest.get(key);
    if (selection.passesOver(event)) skippedImported++;
    else if (!known || isLater(event, known)) latest.set(key, event);
    return true;
  });
  return { ids: [...latest.values()].map(({ id }) => id), skippedImported };
}

export const getState = defineTool({
  name: 'get_state',
  module: 'events',
  description: `The latest event per source, type and subject, now or at a past instant. Covers kinds state, data and telemetry unless types or kinds is given. ${UNTRUSTED}`,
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
    const applied = filterOf({ ...args, before: at, kinds: args.kinds ?? (args.types ? undefined : STATEFUL_KINDS) });
    // Apply `where`, `contains` and `minLevel` after finding the latest events, or an outdated event could match instead.
    const { where, contains, minLevel, ...scope } = applied;
    const { ids, skippedImported } = await latestIds(log, { includeImported: false, ...scope }, signal);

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
