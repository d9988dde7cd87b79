import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { LEVELS, levelOf, parseLevel } from '../../events/levels.js';
import { containedIn } from '../../query/conditions.js';
import { parseMinLevel, select } from '../../query/filter.js';
import { textAt } from '../../query/text-fields.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { cursor, filterOf, fixedTypeFilter, freeText, maxBytes, rowCount } from '../parameters.js';
import { noteOnPage } from '../results/empty-result.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';

/** Every line of DalamudMCP's has a level. */
const ASSUMED_LEVEL = 'information';

const capitalised = (level: string) => level.replace(/^./, (initial) => initial.toUpperCase());

const toLine = (event: RecordedEvent) => ({
  id: event.id,
  timestamp: event.timestamp,
  level: capitalised(levelOf(event) ?? ASSUMED_LEVEL),
  source: textAt(event, 'logger'),
  message: textAt(event, 'message'),
  exception: textAt(event, 'exception') || textAt(event, 'detail'),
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
    source: freeText().optional().describe("Part of the logger's name"),
    ...fixedTypeFilter,
    minLevel: z
      .preprocess((text) => capitalised(parseLevel(text) ?? String(text)), z.enum(LEVELS.map(capitalised)))
      .optional(),
    ...cursor,
    count: rowCount(100),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { minLevel = 'verbose', source, contains, afterId, streamId, count, maxBytes } = args;
    const selection = select(
      { ...filterOf(args), contains: undefined, minLevel: undefined, types: ['log'] },
      { op: 'minLevel', level: parseMinLevel(minLevel), assumed: ASSUMED_LEVEL },
      ...containedIn(['logger'], source, 'source'),
      ...containedIn(['message', 'exception', 'detail'], contains),
    );
    const query = { selection, afterId, streamId, count, maxBytes, signal };
    const page = await log.page(query);
    const note = await noteOnPage(log, query, page);
    const buffer = await bufferStats(log, signal);
    return pageResult(page, maxBytes, toLine, (position, lines) => ({
      ...position,
      nextAfterId: position.lastId,
      available: true,
      reason: null,
      count: lines.length,
      note,
      ...buffer,
      coverage: 'Stored log events of every source.',
      lines,
    }));
  },
});
