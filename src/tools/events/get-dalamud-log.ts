import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { select } from '../../query/filter.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { cursor, filterOf, freeText, maxBytes, narrowing, rowCount } from '../parameters.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { containedIn, textAt } from './text-fields.js';

const LEVELS = ['Verbose', 'Debug', 'Information', 'Warning', 'Error', 'Fatal'] as const;
type Level = (typeof LEVELS)[number];

/** By the first three letters, which also covers `info`, `warn` and OpenTelemetry's `ERROR2`. */
const LEVEL_OF_PREFIX = new Map<string, Level>([
  ...LEVELS.map((level) => [level.slice(0, 3).toLowerCase(), level] as const),
  ['tra', 'Verbose'],
  ['cri', 'Fatal'],
]);

const levelOf = (event: RecordedEvent) =>
  LEVEL_OF_PREFIX.get(textAt(event, 'level').slice(0, 3).toLowerCase()) ?? 'Information';

const toLine = (event: RecordedEvent) => ({
  id: event.id,
  timestamp: event.timestamp,
  level: levelOf(event),
  source: textAt(event, 'logger'),
  message: textAt(event, 'message'),
  exception: textAt(event, 'exception'),
  truncated: event.data?.truncated === true,
});

async function survey(log: EventLog, signal?: AbortSignal) {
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
    ...narrowing,
    ...cursor,
    count: rowCount(100),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { minLevel = 'Verbose', source, contains, afterId, streamId, count, maxBytes } = args;
    const selection = select(
      { ...filterOf(args), contains: undefined, types: ['log'] },
      { fields: ['level'], holds: (event) => LEVELS.indexOf(levelOf(event)) >= LEVELS.indexOf(minLevel) },
      ...containedIn(['logger'], source),
      ...containedIn(['message', 'exception'], contains),
    );
    const page = await log.page({ selection, afterId, streamId, count, maxBytes, signal });
    const buffer = await survey(log, signal);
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
