import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { containedIn } from '../../query/conditions.js';
import { select } from '../../query/filter.js';
import { LEVELS, levelOf, textAt } from '../../query/text-fields.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { cursor, filterOf, fixedTypeFilter, freeText, maxBytes, rowCount } from '../parameters.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';

const toLine = (event: RecordedEvent) => ({
  id: event.id,
  timestamp: event.timestamp,
  level: levelOf(event),
  source: textAt(event, 'logger'),
  message: textAt(event, 'message'),
  exception: textAt(event, 'exception'),
  truncated: event.data?.truncated === true,
});

async function bufferStats(log: EventLog, signal?: AbortSignal) {
  const all = select({ types: ['log'] });
  const { events } = await log.page({ selection: all, count: 1, maxBytes: 0, signal });
  const bufferSize = sumOf((await log.types()).filter(all.admits), ({ count }) => count);
  return { bufferSize, maxBufferSize: null, oldestId: events[0]?.id ?? log.lastId + 1 };
}

export const getDalamudLog = defineTool({
  name: 'get_dalamud_log',
  module: 'events',
  description: `Log lines of plugins and engines, oldest first. ${UNTRUSTED}`,
  input: {
    minLevel: z.enum(LEVELS).optional(),
    source: freeText().optional().describe("Part of the logger's name"),
    ...fixedTypeFilter,
    ...cursor,
    count: rowCount(100),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { minLevel = 'Verbose', source, contains, afterId, streamId, count, maxBytes } = args;
    const selection = select(
      { ...filterOf(args), contains: undefined, types: ['log'] },
      { op: 'minLevel', level: minLevel },
      ...containedIn(['logger'], source),
      ...containedIn(['message', 'exception'], contains),
    );
    const page = await log.page({ selection, afterId, streamId, count, maxBytes, signal });
    const buffer = await bufferStats(log, signal);
    return pageResult(page, maxBytes, toLine, (position, lines) => ({
      ...position,
      nextAfterId: position.lastId,
      available: true,
      reason: null,
      count: lines.length,
      ...buffer,
      coverage: 'Stored log events of every source.',
      lines,
    }));
  },
});
