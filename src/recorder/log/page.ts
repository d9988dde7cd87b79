import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { Store } from '../../store/store.js';
import type { Gap } from '../../store/tables/gap-table.js';

/** Where a page leaves its reader, and what happened on the way. */
export interface PagePosition {
  streamId: string;
  /** The next `afterId`. For a newest-first page, the head of the log. */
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
  /** The size of each event as JSON, in bytes. */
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

/** What a wait has already established of the ids after its cursor. */
export interface HeadStart {
  quietThrough: number;
  passedOver: number;
}

export async function readPage(store: Store, query: PageQuery, headStart?: HeadStart): Promise<Page> {
  const { selection, newestFirst, afterId, count, maxBytes, signal } = query;
  const head = store.lastId;
  const through = Math.min(head, (query.beforeId ?? Number.POSITIVE_INFINITY) - 1);
  const events: RecordedEvent[] = [];
  const sizes = new Map<RecordedEvent, number>();
  const passedOverBefore: number[] = [];
  let passedOver = headStart?.passedOver ?? 0;
  let length = 0;
  let overflowed = false;

  const range = { afterId: headStart?.quietThrough ?? afterId, beforeId: through + 1 };
  const order = newestFirst ? 'newest' : 'oldest';
  await store.log.scan(selection, { ...range, order, limit: count + 1, signal }, (event) => {
    if (selection.passesOver(event)) passedOver++;
    else if (events.length >= count || length > maxBytes) overflowed = true;
    else {
      events.push(event);
      passedOverBefore.push(passedOver);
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
    // Without a cursor, a loss from before the time that was asked about is no loss.
    const lostSince = afterId === undefined ? selection.since : undefined;
    return {
      streamId: store.streamId,
      lastId: newestFirst ? head : high,
      nextBeforeId: newestFirst ? edge : undefined,
      hasMore,
      historyLost: store.log.lostAfter(selection, low, lostSince),
      ...store.gaps.between(low, high),
      skippedImported: (hasMore ? passedOverBefore[taken - 1] : passedOver) || undefined,
    };
  }
  return { events, sizes, position };
}
