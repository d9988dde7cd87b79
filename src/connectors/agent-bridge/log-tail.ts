import { z } from 'zod';
import { MiB } from '../../common/limits.js';
import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';
import { parseLevel } from '../../events/levels.js';
import { gapEvent } from '../connector.js';
import { digestOf } from '../runtime/seen.js';

const LOG_PAGE = 1000;
/** The most that the utility reads in one call. */
const MAX_READ_BYTES = MiB;

/** The reply's `path` holds the Windows user's name, and is never read. */
export const logReadSchema = z.object({
  nextCursor: z.number(),
  reset: z.boolean().catch(false),
  truncated: z.boolean().catch(false),
  lines: z.array(z.string()),
});
type LogRead = z.output<typeof logReadSchema>;

export const logPositionSchema = z.object({
  /** A byte offset in `dalamud.log`. */
  cursor: z.number(),
  /** A hash of the file's first line: the only way to detect a replaced file that has already grown past the cursor. */
  head: z.string().optional(),
  midLine: z.boolean().optional(),
});
type LogPosition = z.output<typeof logPositionSchema>;

interface LogStep {
  position: LogPosition;
  events: EventInput[];
  problems?: string[];
  hasMore: boolean;
}

type Read = (cursor: number | undefined, limit: number) => Promise<LogRead | undefined>;

/** `2026-03-01 18:00:00.123 +01:00 [INF] [Source] text`. The layout is inferred, so other lines are kept as they are. */
const HEADING = /^(\d{4}-\d\d-\d\d [\d:.]+) ([+-]\d\d:\d\d) \[([A-Z]{3})\] (?:\[([^\]]{1,256})\] )?(.*)$/s;
/** Once a stack trace is this long, further lines become separate events, to stay within the event size limit. */
const MAX_TRACE_LENGTH = 32_000;

const isHeading = (line: string) => HEADING.test(line);

/** The lines that follow an entry without a heading of their own are its stack trace. */
function eventsOfLog(lines: string[]): EventInput[] {
  const events: EventInput[] = [];
  let entry: { level: string; logger: string; message: string; exception?: string } | undefined;
  for (const line of lines) {
    const [, time, offset, level = '', logger = '', message = line] = HEADING.exec(line) ?? [];
    if (!time && entry && (entry.exception?.length ?? 0) + line.length <= MAX_TRACE_LENGTH) {
      entry.exception = entry.exception ? `${entry.exception}\n${line}` : line;
      continue;
    }
    const data = { level: parseLevel(level) ?? 'information', logger, message };
    events.push({ type: 'log', timestamp: parseInstant(`${time}${offset}`), data });
    entry = time ? data : undefined;
  }
  return events;
}

/**
 * Skips a line too long for one read, which would stall the cursor forever. An unfinished last line stalls it too, so
 * this first checks that the file continues beyond the read limit.
 */
async function skipLongLine(position: LogPosition, read: Read): Promise<LogStep | undefined> {
  const cursor = position.cursor + MAX_READ_BYTES;
  if ((await read(cursor, 1))?.reset !== false) return undefined;
  const problems = position.midLine ? [] : ['A log line of over 1 MiB was skipped.'];
  return { position: { ...position, cursor, midLine: true }, events: [], problems, hasMore: true };
}

/** Reads the log's next page, or its last page if there is no position yet. Returns undefined if nothing is new. */
export async function readLogPage(position: LogPosition | undefined, read: Read): Promise<LogStep | undefined> {
  const page = await read(position?.cursor, LOG_PAGE);
  if (!page) return undefined;
  if (position && !page.reset && page.lines.length === 0 && page.nextCursor <= position.cursor) {
    return page.truncated ? skipLongLine(position, read) : undefined;
  }
  const start = await read(0, 1);
  if (!start) return undefined;
  const head = start.lines[0] && digestOf(start.lines[0]);
  if (position && (page.reset || (position.head !== undefined && position.head !== head))) {
    const gap = gapEvent({ reason: 'dalamud.log was replaced, and the end of the old one may be missing.' });
    return { position: { cursor: 0, head }, events: [gap], hasMore: true };
  }
  const isRemainder = position?.midLine && !isHeading(page.lines[0] ?? '');
  const events = eventsOfLog(page.lines.slice(isRemainder ? 1 : 0));
  return { position: { cursor: page.nextCursor, head }, events, hasMore: page.lines.length >= LOG_PAGE };
}
