import { anonymise } from '../../combat/anonymise.js';
import { dataOf } from '../../combat/fields.js';
import { brief, type FightSummary } from '../../combat/summary.js';
import { AfterlogError } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { exportLines } from '../../formats/fight-export/fight-export.js';

export interface ExportOptions {
  anonymise?: boolean;
  /** The game log's own lines instead of events. */
  raw?: boolean;
}

const LINES_IN_A_PIECE = 500;

function* inPieces(lines: Iterable<string>): Iterable<Buffer> {
  let piece: string[] = [];
  for (const line of lines) {
    if (piece.push(`${line}\n`) < LINES_IN_A_PIECE) continue;
    yield Buffer.from(piece.join(''));
    piece = [];
  }
  yield Buffer.from(piece.join(''));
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
    return { eventCount: lines.length, pieces: inPieces(lines) };
  }
  const shared = options.anonymise ? anonymise(events) : events;
  // The name of a source may be that of its file or its player.
  const encounter = {
    ...brief(summary),
    source: options.anonymise ? undefined : summary.source,
    eventCount: shared.length,
  };
  return { eventCount: shared.length, pieces: inPieces(exportLines(encounter, shared)) };
}
