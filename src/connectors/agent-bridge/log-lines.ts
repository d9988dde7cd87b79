import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';

const LEVELS = new Map([
  ['VRB', 'verbose'],
  ['DBG', 'debug'],
  ['INF', 'information'],
  ['WRN', 'warning'],
  ['ERR', 'error'],
  ['FTL', 'fatal'],
]);

/** `2026-03-01 18:00:00.123 +01:00 [INF] [Source] text`. The layout is inferred, so other lines are kept as they are. */
const HEADING = /^(\d{4}-\d\d-\d\d [\d:.]+) ([+-]\d\d:\d\d) \[([A-Z]{3})\] (?:\[([^\]]{1,256})\] )?(.*)$/s;
/** Once a stack trace is this long, further lines become separate events, to stay within the event size limit. */
const MAX_TRACE_LENGTH = 32_000;

export const isHeading = (line: string) => HEADING.test(line);

/** The lines that follow an entry without a heading of their own are its stack trace. */
export function eventsOfLog(lines: string[]): EventInput[] {
  const events: EventInput[] = [];
  let entry: { level: string; logger: string; message: string; exception?: string } | undefined;
  for (const line of lines) {
    const [, time, offset, level = '', logger = '', message = line] = HEADING.exec(line) ?? [];
    if (!time && entry && (entry.exception?.length ?? 0) + line.length <= MAX_TRACE_LENGTH) {
      entry.exception = entry.exception ? `${entry.exception}\n${line}` : line;
      continue;
    }
    const data = { level: LEVELS.get(level) ?? 'information', logger, message };
    events.push({ type: 'log', timestamp: parseInstant(`${time}${offset}`), data });
    entry = time ? data : undefined;
  }
  return events;
}
