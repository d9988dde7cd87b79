import { z } from 'zod';
import { LIMITS } from '../../common/limits.js';
import { joinNotes } from '../../common/text.js';
import { select } from '../../query/filter.js';
import { LOOK_BACK_MS, type WaitResult } from '../../recorder/log/event-log.js';
import type { Status } from '../../recorder/status.js';
import { cursor, filter, filterOf, includeImported, maxBytes, name, rowCount } from '../parameters.js';
import { jsonBytes } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';
import { echoFilter, pageResult, UNTRUSTED, wholeEvent } from '../results/paging.js';
import { defineTool } from '../tool.js';

const SOURCES_SHOWN = 10;
/** With this many parked, an empty wait is not explained: a search for each would slow recording. */
const MANY_WAITS = 100;

/** The state of each live source, so that an agent can tell a quiet game from a dead connection. */
function liveSources(status: Status, roomBytes: number) {
  const sources = status.liveSources(SOURCES_SHOWN).map(({ name, connected, lastEventAt }) => ({
    name,
    connected,
    lastEventAt,
    silentMs: lastEventAt && Math.max(0, Date.now() - lastEventAt),
  }));
  while (jsonBytes(sources) > roomBytes) sources.pop();
  return sources;
}

function noteFor({ outcome, matchedBefore, page }: WaitResult, askedMs: number, whyEmpty?: string): string | undefined {
  const notes = [
    outcome === 'stopping' && 'The recorder is stopping; call again with lastId once it is back.',
    askedMs > LIMITS.waitMs && `timeoutMs was clamped to ${LIMITS.waitMs}.`,
    matchedBefore &&
      `${matchedBefore.count} matched in the ${LOOK_BACK_MS / 1000} s before this wait; read them with afterId ${matchedBefore.afterId}.`,
    page.events.length === 0 && page.position().skippedImported && 'Set includeImported to get imported events.',
    whyEmpty,
  ];
  return joinNotes(notes);
}

export const eventsWait = defineTool({
  name: 'events_wait',
  module: 'events',
  description: `Wait for events (filter: see query_events), oldest first. Loop with lastId as afterId to miss none. Before you act, take a cursor with timeoutMs 0. ${UNTRUSTED}`,
  input: {
    ...filter,
    includeImported,
    afterId: cursor.afterId.describe('Default: now, or since. 0: the oldest'),
    streamId: cursor.streamId,
    subscription: name().optional().describe('Use its filter and position; afterId acknowledges'),
    count: rowCount(100),
    timeoutMs: z.int().default(10_000).describe('At most 50000'),
    maxBytes,
  },
  uses: ['log', 'status', 'bookmarks'],
  async handler(args, { log, status, bookmarks, signal }) {
    const { subscription, streamId, count, timeoutMs, maxBytes } = args;
    const saved = subscription === undefined ? undefined : bookmarks.get(subscription);
    const applied = { ...saved?.filter, ...filterOf(args) };
    const selection = select({ includeImported: false, ...applied });
    if (subscription !== undefined && args.afterId !== undefined) {
      await log.check(args);
      await bookmarks.acknowledge(subscription, args.afterId);
    }

    const query = { selection, afterId: args.afterId ?? saved?.afterId, streamId, count, maxBytes, signal };
    const waited = await log.wait(query, Math.min(timeoutMs, LIMITS.waitMs));
    const { page, afterId, outcome, matchedBefore } = waited;
    const explains = page.events.length === 0 && outcome === 'timeout' && log.parkedWaits < MANY_WAITS;
    const whyEmpty = explains ? await explainEmpty(log, selection, { recentOnly: true, signal }) : undefined;
    const metadata = {
      afterId,
      stopping: outcome === 'stopping' || undefined,
      matchedBefore,
      note: noteFor(waited, timeoutMs, whyEmpty),
      sources: page.events.length === 0 ? liveSources(status, maxBytes / 4) : undefined,
      filter: echoFilter(applied, maxBytes),
      config: status.collection,
    };
    return pageResult(page, maxBytes, wholeEvent, (position, events) => ({
      ...position,
      timedOut: outcome !== 'matched',
      count: events.length,
      ...metadata,
      events,
    }));
  },
});
