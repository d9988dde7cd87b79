import { z } from 'zod';
import { describeIssues } from '../../common/schemas.js';
import type { EventInput } from '../../events/event.js';
import { GAME } from '../act/ffxiv.js';
import { type DecodedEvents, malformedInput, type Problem } from '../format.js';
import { neutralEvent } from '../neutral-event.js';
import { documentSchema, type Row, rowSchema } from './document-schema.js';
import { RowDecoder } from './row-decoder.js';

/** A document with more invalid rows than this is rejected as corrupt. */
const MAX_INVALID_ROWS = 100;

/** Adds the row's id to its first event only. The others, such as a cast's hits, are derived from the same row. */
function withRowId(events: EventInput[], row: Row): EventInput[] {
  const origin = { rowId: row.id, prePull: row.prePull || undefined };
  return events.map((event, index) => (index === 0 ? { ...event, data: { ...event.data, ...origin } } : event));
}

function fail(reason: string): never {
  throw malformedInput(`Not a valid DalamudMCP archive (${reason}). Copy or export it again.`);
}

/** Decodes `{encounter, events}` from an archive, an export or the joined pages of `combat_recording_read`. */
export class EncounterDocument {
  readonly #document: z.output<typeof documentSchema>;
  readonly #decoder = new RowDecoder();
  readonly #events: EventInput[] = [];
  readonly #problems: Problem[] = [];
  #startRow: Row | undefined;
  #endRow: Row | undefined;
  #latestAt: number;
  #rowsRead = 0;

  constructor(document: unknown) {
    const parsed = documentSchema.safeParse(document);
    if (!parsed.success) fail(describeIssues(parsed.error, 1));
    this.#document = parsed.data;
    this.#latestAt = parsed.data.encounter.startedAt;
  }

  /** Decodes up to `count` rows, so that the caller can yield between calls. Returns whether rows remain. */
  readRows(count: number): boolean {
    const rows = this.#document.events;
    for (const row of rows.slice(this.#rowsRead, this.#rowsRead + count)) this.#readRow(row, ++this.#rowsRead);
    return this.#rowsRead < rows.length;
  }

  /** The events always run from one `combat_start` to one `combat_end`, even for a fight that was still going on. */
  decode(): DecodedEvents {
    this.readRows(Number.POSITIVE_INFINITY);
    const { droppedEvents } = this.#document.encounter;
    const notes = ["DalamudMCP records no actors' names and no damage or healing over time, so totals lack the ticks."];
    if (droppedEvents) notes.push(`DalamudMCP dropped ${droppedEvents} rows of this fight at its own limit.`);
    const { droppedPackets = 0, invalidPackets = 0 } = this.#document.packetLoss ?? {};
    const lost = droppedPackets + invalidPackets;
    if (lost > 0) notes.push(`DalamudMCP had lost ${lost} packets since it was loaded, perhaps some of this fight's.`);
    return { events: [this.#start(), ...this.#events, this.#end()], problems: this.#problems, notes };
  }

  #readRow(value: unknown, number: number): void {
    try {
      const row = rowSchema.parse(value);
      if (row.type === 'combat_start') this.#startRow ??= row;
      else if (row.type === 'combat_end') this.#endRow = row;
      else for (const event of withRowId(this.#decoder.decode(row), row)) this.#events.push(event);
      this.#latestAt = Math.max(this.#latestAt, row.timestamp);
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      if (this.#problems.length === MAX_INVALID_ROWS) fail(`more than ${MAX_INVALID_ROWS} of its rows are invalid`);
      this.#problems.push({ position: `row ${number}`, message: `Invalid row (${describeIssues(error, 1)}).` });
    }
  }

  #start(): EventInput {
    const { encounter, scope, pluginVersion, buildMvid, packetLoss } = this.#document;
    const { id: encounterId, startedAt, partialStart, territoryId, jobId } = encounter;
    return neutralEvent('combat_start', startedAt, undefined, {
      mark: 'encounter',
      game: GAME,
      encounterId,
      partialStart,
      territoryId,
      jobId,
      capture: { scope, pluginVersion, buildMvid, packetLoss },
      rowId: this.#startRow?.id,
    });
  }

  #end(): EventInput {
    const { id: encounterId, endedAt, endReason, droppedEvents } = this.#document.encounter;
    return neutralEvent('combat_end', endedAt ?? this.#latestAt, undefined, {
      mark: 'encounter',
      encounterId,
      reason: endReason ?? z.string().catch('unfinished').parse(this.#endRow?.reason),
      droppedEvents,
      invalidRows: this.#problems.length || undefined,
      rowId: this.#endRow?.id,
    });
  }
}
