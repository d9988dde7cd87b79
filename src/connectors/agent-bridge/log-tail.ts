import { z } from 'zod';
import { MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { gapEvent } from '../connector.js';
import { digestOf } from '../runtime/seen.js';
import { eventsOfLog, isHeading } from './log-lines.js';

const LOG_PAGE = 1000;
/** The most that the utility reads in one call. */
const CHUNK_BYTES = MiB;

/** The reply's `path` holds the Windows user's name, and is never read. */
export const logReadSchema = z.object({
  nextCursor: z.number(),
  reset: z.boolean().catch(false),
  truncated: z.boolean().catch(false),
  lines: z.array(z.string()),
});
type LogRead = z.output<typeof logReadSchema>;

export const logMarkSchema = z.object({
  /** A byte offset in `dalamud.log`. */
  cursor: z.number(),
  /** A hash of the file's first line, since a new file that has outgrown the cursor shows no other sign. */
  head: z.string().optional(),
  midLine: z.boolean().optional(),
});
type LogMark = z.output<typeof logMarkSchema>;

interface LogStep {
  mark: LogMark;
  events: EventInput[];
  problems?: string[];
  hasMore: boolean;
}

type Read = (cursor: number | undefined, limit: number) => Promise<LogRead | undefined>;

/** A line longer than a chunk stalls the cursor for good. A line still being written looks the same, but has no chunk after it. */
async function passLongLine(mark: LogMark, read: Read): Promise<LogStep | undefined> {
  const cursor = mark.cursor + CHUNK_BYTES;
  if ((await read(cursor, 1))?.reset !== false) return undefined;
  const problems = mark.midLine ? [] : ['A log line of over 1 MiB was skipped.'];
  return { mark: { ...mark, cursor, midLine: true }, events: [], problems, hasMore: true };
}

/** Reads the next page of the log, or without a mark its last one. Undefined means that there is nothing new. */
export async function stepLog(mark: LogMark | undefined, read: Read): Promise<LogStep | undefined> {
  const page = await read(mark?.cursor, LOG_PAGE);
  if (!page) return undefined;
  if (mark && !page.reset && page.lines.length === 0 && page.nextCursor <= mark.cursor) {
    return page.truncated ? passLongLine(mark, read) : undefined;
  }
  const start = await read(0, 1);
  if (!start) return undefined;
  const head = start.lines[0] && digestOf(start.lines[0]);
  if (mark && (page.reset || (mark.head !== undefined && mark.head !== head))) {
    const gap = gapEvent({ reason: 'dalamud.log was replaced, and the end of the old one may be missing.' });
    return { mark: { cursor: 0, head }, events: [gap], hasMore: true };
  }
  const isRemainder = mark?.midLine && !isHeading(page.lines[0] ?? '');
  const events = eventsOfLog(page.lines.slice(isRemainder ? 1 : 0));
  return { mark: { cursor: page.nextCursor, head }, events, hasMore: page.lines.length >= LOG_PAGE };
}
