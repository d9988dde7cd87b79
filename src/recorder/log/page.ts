import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { Store } from '../../store/store.js';
import type { Gap } from '../../store/tables/gap-table.js';

/** The cursor for the next page, and what is missing from the range that this page covers. */
export interface PagePosition {
  streamId: string;
  /** The next `afterId`. For a newest-first page, the newest id in the log. */
  lastId: number;
  /** The next `beforeId` of a newest-first page that has more. */
  nextBeforeId?: number;
  hasMore: boolean;
  historyLost: boolean;
  gaps?: Gap[];
  moreGaps?: number;
  skippedImported?: number;
}

export interface Page {
  events: RecordedEvent[];
  /** The size of each event as JSON, in bytes, so that it need not be measured again. */
  sizes: ReadonlyMap<RecordedEvent, number>;
  /** The position after only the first `taken` events, so that a reply may be cut short without skipping any. */
  position(taken?: number): PagePosition;
}

export interface PageQuery {
  selection: Selection;
  newestFirst?: boolean;
  afterId?: number;
  beforeId?: number;
  count: number;
  /** Reading stops once the events are this large. */
  maxBytes: number;
  signal?: AbortSignal;
}

/** The ids after its cursor that a wait has already checked, and need not scan again. */
export interface CheckedRange {
  checkedThroughId: number;
  skipped: number;
}

export async function readPage(store: Store, query: PageQuery, checked?: CheckedRange): Promise<Page> {
  const { selection, newestFirst, afterId, count, maxBytes, signal } = query;
  const head = store.lastId;
  const through = Math.min(head, (query.beforeId ?? Number.POSITIVE_INFINITY) - 1);
  const events: RecordedEvent[] = [];
  const sizes = new Map<RecordedEvent, number>();
  const skippedBefore: number[] = [];
  let skipped = checked?.skipped ?? 0;
  let length = 0;
  let overflowed = false;

  const range = { afterId: checked?.checkedThroughId ?? afterId, beforeId: through + 1 };
  const order = newestFirst ? 'newest' : 'oldest';
  await store.log.scan(selection, { ...range, order, limit: count + 1, signal }, (event) => {
    if (selection.passesOver(event)) skipped++;
    else if (events.length >= count || length > maxBytes) overflowed = true;
    else {
      events.push(event);
      skippedBefore.push(skipped);
      const json = JSON.stringify(event);
      sizes.set(event, Buffer.byteLength(json));
      length += json.length;
    }
    return !overflowed;
  });

  function position(taken = events.length): PagePosition {
    const hasMore = overflowed || taken < events.length;
    const edge = hasMore ? events[taken - 1]?.id : undefined;
    const start = afterId ?? 0;
    const [low, high] = newestFirst ? [edge ? edge - 1 : start, through] : [start, edge ?? Math.max(start, through)];
    // Without a cursor, only events lost after `since` count as lost history.
    const lostSince = afterId === undefined ? selection.since : undefined;
    return {
      streamId: store.streamId,
      lastId: newestFirst ? head : high,
      nextBeforeId: newestFirst ? edge : undefined,
      hasMore,
      historyLost: store.log.lostAfter(selection, low, lostSince),
      ...store.gaps.between(low, high),
      skippedImported: (hasMore ? skippedBefore[taken - 1] : skipped) || undefined,
    };
  }
  return { events, sizes, position };
}
