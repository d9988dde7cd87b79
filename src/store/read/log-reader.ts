import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import { type Block, EventBlock } from '../codec/block.js';
import { SMALL_ROW_EVENTS } from '../codec/raw-row.js';
import type { IdRange } from '../tables/chunk-table.js';
import type { Tables } from '../tables/tables.js';
import {
  type ColumnVisitor,
  columnScanner,
  eventScanner,
  type Scanner,
  type ScanOptions,
  type Visitor,
} from './visit.js';

/** Blocks that hold every possible match within a span of ids. */
interface Step {
  firstId: number;
  lastId: number;
  blocks: Block[];
  /** The segments held so few events that the next step may read twice as many segments. */
  isSparse?: boolean;
}

const EVENTS_PER_STEP = 2048;
// The costs of opening and of decompressing a chunk, expressed as a number of events read.
const EVENTS_PER_OPENING = 32;
const BYTES_PER_EVENT = 32;
const SMALL_EVENTS_PER_STEP = 256;

/** Moves the ends of a range to the ids that are still wanted. Returns false if there are none. */
function narrowToIds(range: IdRange, ids: readonly number[]): boolean {
  const [first, last] = [ids.find((id) => id > range.afterId), ids.findLast((id) => id < range.beforeId)];
  if (first === undefined || last === undefined || first > last) return false;
  Object.assign(range, { afterId: first - 1, beforeId: last + 1 });
  return true;
}

/**
 * Reads the log a few segments or raw rows at a time. Only a range of ids is kept between steps, so no transaction
 * stays open, and sealing and retention can run during a scan.
 */
export class LogReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  /** Visits the matching events that were committed when the scan began. */
  scan(selection: Selection, options: ScanOptions, visitor: Visitor): Promise<void> {
    return this.#scanWith(eventScanner(selection, options, visitor), selection, options);
  }

  /** The same, by column. */
  scanColumns(selection: Selection, options: ScanOptions, visitor: ColumnVisitor): Promise<void> {
    return this.#scanWith(columnScanner(selection, options, visitor), selection, { ...options, order: 'any' });
  }

  async #scanWith(scanner: Scanner, selection: Selection, options: ScanOptions): Promise<void> {
    const head = this.#tables.tail.lastId + 1;
    const { afterId = 0, beforeId = head } = selection.parsed.markedIds ?? {};
    const range = {
      afterId: Math.max(options.afterId ?? 0, afterId),
      beforeId: Math.min(options.beforeId ?? head, beforeId, head),
    };
    const newestFirst = options.order === 'newest';
    let segments = 1;
    for (;;) {
      if (selection.ids && !narrowToIds(range, selection.ids)) return;
      const step = newestFirst
        ? (this.#rawStep(selection, range, true) ?? this.#sealedStep(selection, range, options, segments))
        : (this.#sealedStep(selection, range, options, segments) ?? this.#rawStep(selection, range, false));
      if (!step || !(await scanner(step.blocks, range))) return;
      if (newestFirst) range.beforeId = step.firstId;
      else range.afterId = step.lastId;
      segments = step.isSparse ? 2 * segments : 1;
    }
  }

  /** Whether an event after the cursor, of a type that the selection admits, was removed, or the cursor was rolled back. */
  lostAfter(selection: Selection, cursor: number, since = 0): boolean {
    const afterId = Math.max(cursor, selection.parsed.markedIds?.afterId ?? 0);
    if (afterId >= this.#tables.tail.lastId) return false;
    if (this.#tables.tail.damagedThrough > afterId || this.#tables.skippedIds.isRolledBack(afterId)) return true;
    return this.#tables.types.lostAfter(selection, afterId, since);
  }

  #sealedStep(selection: Selection, range: IdRange, { order }: ScanOptions, segments: number): Step | undefined {
    const { tail, chunks } = this.#tables;
    if (range.afterId >= tail.sealedThrough) return undefined;
    const step: Step = { firstId: Number.POSITIVE_INFINITY, lastId: 0, blocks: [] };
    let events = 0;
    for (const segment of chunks.nextSegments(selection, range, order === 'newest', segments)) {
      for (const chunk of segment) {
        const isWanted = selection.ids?.some((id) => id >= chunk.firstId && id <= chunk.lastId) ?? true;
        const block = isWanted ? chunks.open(chunk, order === 'any') : undefined;
        if (block) step.blocks.push(block);
        step.firstId = Math.min(step.firstId, chunk.firstId);
        step.lastId = Math.max(step.lastId, chunk.segment);
        events += chunk.count + EVENTS_PER_OPENING + chunk.bytes / BYTES_PER_EVENT;
      }
      if (events >= EVENTS_PER_STEP) return step;
    }
    return events > 0 ? { ...step, isSparse: true } : undefined;
  }

  /** One large row, or a run of small ones. */
  #rawStep(selection: Selection, { afterId, beforeId }: IdRange, newestFirst: boolean): Step | undefined {
    const { tail } = this.#tables;
    const [start, end] = [tail.placeAfter(afterId), Math.min(tail.rows.length, tail.placeAfter(beforeId - 1) + 1)];
    const events: RecordedEvent[] = [];
    for (let nth = 0; nth < end - start && events.length < SMALL_EVENTS_PER_STEP; nth++) {
      const row = tail.rows[newestFirst ? end - 1 - nth : start + nth];
      if (!row || row.firstId >= beforeId || !row.streams.some(selection.admits)) continue;
      if (row.count <= SMALL_ROW_EVENTS) events.push(...row.events);
      else if (events.length > 0) break;
      else return { firstId: row.firstId, lastId: row.lastId, blocks: [row.block] };
    }
    if (events.length === 0) return undefined;
    const block = new EventBlock(newestFirst ? events.sort((a, b) => a.id - b.id) : events);
    return { firstId: block.idRange[0], lastId: block.idRange[1], blocks: [block] };
  }
}
