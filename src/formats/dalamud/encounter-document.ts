import { z } from 'zod';
import { AfterlogError } from '../../events/errors.js';
import type { EventInput } from '../../events/event.js';
import { faultsOf } from '../../events/faults.js';
import { GAME } from '../act/ffxiv.js';
import type { Decoded, Problem } from '../format.js';
import { neutralEvent } from '../neutral-event.js';
import { documentSchema, type Row, rowSchema } from './document-schema.js';
import { RowDecoder } from './row-decoder.js';

/** Past this the document is corrupt rather than blemished. */
const MAX_INVALID_ROWS = 100;

interface Rows {
  events: EventInput[];
  problems: Problem[];
  startRow?: Row;
  endRow?: Row;
  latestAt: number;
}

/** Marks the event that stands for the row itself. The hits that follow a cast only share its time. */
function traced(events: EventInput[], row: Row): EventInput[] {
  const origin = { rowId: row.id, prePull: row.prePull || undefined };
  return events.map((event, index) => (index === 0 ? { ...event, data: { ...event.data, ...origin } } : event));
}

function decodeRows(values: unknown[], startedAt: number): Rows {
  const decoder = new RowDecoder();
  const rows: Rows = { events: [], problems: [], latestAt: startedAt };
  for (const [index, value] of values.entries()) {
    try {
      const row = rowSchema.parse(value);
      if (row.type === 'combat_start') rows.startRow ??= row;
      else if (row.type === 'combat_end') rows.endRow = row;
      else for (const event of traced(decoder.decode(row), row)) rows.events.push(event);
      rows.latestAt = Math.max(rows.latestAt, row.timestamp);
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      if (rows.problems.length === MAX_INVALID_ROWS) refuse(`more than ${MAX_INVALID_ROWS} of its rows are invalid`);
      rows.problems.push({ position: `row ${index + 1}`, message: `Invalid row (${faultsOf(error, 1)}).` });
    }
  }
  return rows;
}

function refuse(fault: string): never {
  throw new AfterlogError('malformed_input', `Not a valid DalamudMCP recording (${fault}). Copy or export it again.`);
}

/**
 * Takes `{encounter, events}`, as in an archive, an export or the joined pages of `combat_recording_read`. The events
 * always run from one `combat_start` to one `combat_end`, even for a fight that was still going on.
 */
export function decodeEncounterDocument(document: unknown): Decoded {
  const parsed = documentSchema.safeParse(document);
  if (!parsed.success) refuse(faultsOf(parsed.error, 1));
  const { encounter, events: values, scope, pluginVersion, buildMvid, packetLoss } = parsed.data;
  const { id: encounterId, startedAt, endedAt, endReason, partialStart, territoryId, jobId, droppedEvents } = encounter;
  const { events, problems, startRow, endRow, latestAt } = decodeRows(values, startedAt);
  const reason = endReason ?? z.string().catch('unfinished').parse(endRow?.reason);

  const start = neutralEvent('combat_start', startedAt, undefined, {
    mark: 'encounter',
    game: GAME,
    encounterId,
    partialStart,
    territoryId,
    jobId,
    capture: { scope, pluginVersion, buildMvid, packetLoss },
    rowId: startRow?.id,
  });
  const end = neutralEvent('combat_end', endedAt ?? latestAt, undefined, {
    mark: 'encounter',
    encounterId,
    reason,
    droppedEvents,
    invalidRows: problems.length || undefined,
    rowId: endRow?.id,
  });
  const notes = ["DalamudMCP records no actors' names and no damage or healing over time, so totals lack the ticks."];
  if (droppedEvents) notes.push(`DalamudMCP dropped ${droppedEvents} rows of this fight at its own limit.`);
  return { events: [start, ...events, end], problems, notes };
}
