import type { Selection } from '../../query/filter.js';
import type { Block } from '../codec/block.js';
import type { IdRange } from '../tables/chunk-table.js';
import type { Tables } from '../tables/tables.js';
import type { RawRow } from '../tables/tail.js';
import { type ScanOptions, Visit, type Visitor } from './visit.js';

/** Blocks that hold every possible match within a span of ids. */
interface Step {
  firstId: number;
  lastId: number;
  blocks: Block[];
  /** Its segments held so little that the next step may take twice as many. */
  isLight?: boolean;
}

const EVENTS_PER_STEP = 2048;
// What opening a chunk and decompressing it cost, in events read.
const EVENTS_PER_OPENING = 32;
const BYTES_PER_EVENT = 128;

/**
 * Reads the log a few segments or a raw row at a time. Between steps it keeps only a range of ids, so sealing and retention
 * may move or remove anything meanwhile, and no transaction stays open.
 */
export class LogReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  /** Covers what was committed when it began. */
  async scan(selection: Selection, options: ScanOptions, visitor: Visitor): Promise<void> {
    const head = this.#tables.tail.lastId + 1;
    const range = { afterId: options.afterId ?? 0, beforeId: Math.min(options.beforeId ?? head, head) };
    const newestFirst = options.order === 'newest';
    const visit = new Visit(selection, options, visitor);
    let segments = 1;
    for (;;) {
      const step = newestFirst
        ? (this.#rawStep(selection, range, true) ?? this.#sealedStep(selection, range, options, segments))
        : (this.#sealedStep(selection, range, options, segments) ?? this.#rawStep(selection, range, false));
      if (!step || !(await visit.blocks(step.blocks, range))) return;
      if (newestFirst) range.beforeId = step.firstId;
      else range.afterId = step.lastId;
      segments = step.isLight ? 2 * segments : 1;
    }
  }

  /** Whether an event after the cursor, of a type that the selection admits, was removed. */
  lostAfter(selection: Selection, afterId: number, since = 0): boolean {
    if (afterId >= this.#tables.tail.lastId) return false;
    if (this.#tables.tail.damagedThrough > afterId) return true;
    const { types } = this.#tables;
    return types.list().some((type) => type.lostThrough > afterId && type.lostUntil >= since && selection.admits(type));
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
    return events > 0 ? { ...step, isLight: true } : undefined;
  }

  #rawStep(selection: Selection, { afterId, beforeId }: IdRange, newestFirst: boolean): Step | undefined {
    const mayMatch = (row: RawRow) =>
      row.lastId > afterId && row.firstId < beforeId && [...row.streams()].some(selection.admits);
    const { rows } = this.#tables.tail;
    const row = newestFirst ? rows.findLast(mayMatch) : rows.find(mayMatch);
    return row && { firstId: row.firstId, lastId: row.lastId, blocks: [row.block] };
  }
}
