import { LIMITS } from '../common/limits.js';
import type { RecordedEvent } from '../events/event.js';
import type { PagePosition } from '../recorder/log/page.js';
import type { Recorder } from '../recorder/recorder.js';
import type { ArgumentsOf, OwnerAction, ResultOf } from '../tools/owner-actions.js';
import { inform } from './terminal.js';

/** What a command can do with a data directory, whether it opened the directory itself or a running recorder holds it. */
export interface RecorderAccess {
  isRemote: boolean;
  /** The result is cast, not checked. */
  call<Result>(tool: string, args: unknown, signal?: AbortSignal): Promise<Result>;
  import: Recorder['importer']['import'];
  exportArchive: Recorder['exportArchive'];
  owner<Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>): Promise<ResultOf<Name>>;
}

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
