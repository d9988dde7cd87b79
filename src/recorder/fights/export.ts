import { anonymise } from '../../combat/anonymise.js';
import { dataOf } from '../../combat/fields.js';
import { brief, type FightSummary } from '../../combat/summary.js';
import { AfterlogError } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { exportLines } from '../../formats/fight-export/fight-export.js';

export interface ExportOptions {
  anonymise?: boolean;
  /** Export the game log's original lines instead of events. */
  raw?: boolean;
}

const LINES_PER_BUFFER = 500;

function* toBuffers(lines: Iterable<string>): Iterable<Buffer> {
  let pending: string[] = [];
  for (const line of lines) {
    if (pending.push(`${line}\n`) < LINES_PER_BUFFER) continue;
    yield Buffer.from(pending.join(''));
    pending = [];
  }
  yield Buffer.from(pending.join(''));
}

function rawLines(events: RecordedEvent[]): string[] {
  const lines = events.map((event) => dataOf(event).raw).filter((raw) => typeof raw === 'string');
  if (lines.length > 0) return lines;
  const remedy = 'Set keepRaw on the connector, or import the log with --keep-raw --again.';
  throw new AfterlogError('invalid_argument', `This fight was recorded without its raw lines. ${remedy}`);
}

export function exportFight(summary: FightSummary, events: RecordedEvent[], options: ExportOptions) {
  if (options.raw && options.anonymise) {
    throw new AfterlogError('invalid_argument', 'Raw lines cannot be anonymised. Ask for one or the other.');
  }
  if (options.raw) {
    const lines = rawLines(events);
    return { eventCount: lines.length, buffers: toBuffers(lines) };
  }
  const exported = options.anonymise ? anonymise(events) : events;
  // A source may be named after a file or a player, so anonymising drops it.
  const header = {
    ...brief(summary),
    source: options.anonymise ? undefined : summary.source,
    ...(options.anonymise && { teams: undefined, hasRawLines: undefined }),
    eventCount: exported.length,
  };
  return { eventCount: exported.length, buffers: toBuffers(exportLines(header, exported)) };
}
