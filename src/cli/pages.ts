import { LIMITS } from '../common/limits.js';
import type { RecordedEvent } from '../events/event.js';
import type { PagePosition } from '../recorder/log/page.js';
import type { RecorderAccess } from './access.js';
import { inform } from './output.js';

export type EventPage = PagePosition & { events: RecordedEvent[] };

/** Large enough that no event is ever shortened. */
export const WHOLE_EVENTS = { count: 10_000, maxBytes: LIMITS.resultBytes };

/** Every stored event that matches, oldest first, up to the head of the log as it is now. */
export async function* storedEvents(
  access: RecorderAccess,
  filter: { afterId?: number },
): AsyncIterable<RecordedEvent> {
  const { lastId: head, streamId } = await access.call<EventPage>('events_wait', { timeoutMs: 0 });
  let lost = false;
  for (let afterId = filter.afterId ?? 0, hasMore = true; hasMore; ) {
    const range = { afterId, beforeId: head + 1, streamId };
    const page = await access.call<EventPage>('query_events', { ...filter, ...range, ...WHOLE_EVENTS });
    lost ||= page.historyLost;
    ({ lastId: afterId, hasMore } = page);
    yield* page.events;
  }
  if (lost) inform('Some events of these types are no longer stored.');
}
