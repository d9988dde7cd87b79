import type { Selection } from '../../query/filter.js';
import type { Block } from '../codec/block.js';
import type { IdRange } from '../tables/chunk-table.js';
import type { Tables } from '../tables/tables.js';
import type { RawRow } from '../tables/tail.js';
import { BlockScanner, type ScanOptions, type Visitor } from './visit.js';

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
const BYTES_PER_EVENT = 128;

/**
 * Reads the log a few segments or one raw row at a time. Only a range of ids is kept between steps, so no transaction
 * stays open, and sealing and retention can run during a scan.
 */
export class LogReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  /** Visits the matching events that were committed when the scan began. */
  async scan(selection: Selection, options: ScanOptions, visitor: Visitor): Promise<void> {
    const head = this.#tables.tail.lastId + 1;
    const { afterId = 0, beforeId = head } = selection.parsed.markedIds ?? {};
    const range = {
      afterId: Math.max(options.afterId ?? 0, afterId),
      beforeId: Math.min(options.beforeId ?? head, beforeId, head),
    };
    const newestFirst = options.order === 'newest';
    const scanner = new BlockScanner(selection, options, visitor);
    let segments = 1;
    for (;;) {
      const step = newestFirst
        ? (this.#rawStep(selection, range, true) ?? this.#sealedStep(selection, range, options, segments))
        : (this.#sealedStep(selection, range, options, segments) ?? this.#rawStep(selection, range, false));
      if (!step || !(await scanner.scan(step.blocks, range))) return;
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
        const block = chunks.open(chunk, order === 'any');
        if (block) step.blocks.push(block);
        step.firstId = Math.min(step.firstId, chunk.firstId);
        step.lastId = Math.max(step.lastId, chunk.segment);
        events += chunk.count + EVENTS_PER_OPENING + (block?.contentBytes ?? 0) / BYTES_PER_EVENT;
      }
      if (events >= EVENTS_PER_STEP) return step;
    }
    return events > 0 ? { ...step, isSparse: true } : undefined;
  }

  #rawStep(selection: Selection, { afterId, beforeId }: IdRange, newestFirst: boolean): Step | undefined {
    const mayMatch = (row: RawRow) =>
      row.lastId > afterId && row.firstId < beforeId && [...row.kindsAndTypes()].some(selection.admits);
    const { rows } = this.#tables.tail;
    const row = newestFirst ? rows.findLast(mayMatch) : rows.find(mayMatch);
    return row && { firstId: row.firstId, lastId: row.lastId, blocks: [row.block] };
  }
}
