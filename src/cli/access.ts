import { LIMITS } from '../common/limits.js';
import type { RecordedEvent } from '../events/event.js';
import type { Recorder } from '../recorder/recorder.js';
import type { ImportOptions, ImportReport, SurveyReport } from '../recorder/sources/importer.js';
import type { ToolName, ToolResult } from '../tools/catalog.js';
import type { ArgumentsOf, OwnerAction, ResultOf } from '../tools/owner-actions.js';
import { inform } from './terminal.js';

/** What a command can do with a data directory, whether it opened the directory itself or a running recorder holds it. */
export interface RecorderAccess {
  isRemote: boolean;
  call<Name extends ToolName>(tool: Name, args: unknown, signal?: AbortSignal): Promise<ToolResult<Name>>;
  call(tool: string, args: unknown): Promise<object>;
  import(bytes: AsyncIterable<Buffer>, options: ImportOptions, signal?: AbortSignal): Promise<ImportReport>;
  survey(bytes: AsyncIterable<Buffer>, options: ImportOptions, signal?: AbortSignal): Promise<SurveyReport>;
  exportArchive: Recorder['exportArchive'];
  owner<Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>): Promise<ResultOf<Name>>;
}

/** Large enough that no event is ever shortened. */
export const FULL_PAGE = { count: 10_000, maxBytes: LIMITS.resultBytes };

/** Every stored event that matches, oldest first, up to the head of the log as it is now. */
export async function* storedEvents(
  access: RecorderAccess,
  filter: { afterId?: number },
): AsyncIterable<RecordedEvent> {
  const { lastId: head, streamId } = await access.call('events_wait', { timeoutMs: 0 });
  let lost = false;
  for (let afterId = filter.afterId ?? 0, hasMore = true; hasMore; ) {
    const range = { afterId, beforeId: head + 1, streamId };
    const page = await access.call('query_events', { ...filter, ...range, ...FULL_PAGE });
    if (page.note && afterId === (filter.afterId ?? 0)) inform(page.note);
    lost ||= page.historyLost;
    ({ lastId: afterId, hasMore } = page);
    yield* page.events;
  }
  if (lost) inform('Some events of these types are no longer stored.');
}
