import type { Selection } from '../events/filter.js';
import type { Block } from './block.js';
import type { IdRange } from './chunk-table.js';
import type { Tables } from './tables.js';
import type { RawRow } from './tail.js';
import { type ScanOptions, Visit, type Visitor } from './visit.js';

/** Blocks that hold every possible match within a span of ids. */
interface Step {
  firstId: number;
  lastId: number;
  blocks: Block[];
}

/**
 * Reads the log a segment or a raw row at a time. Between steps it keeps only a range of ids, so sealing and retention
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
    for (;;) {
      const step = newestFirst
        ? (this.#rawStep(selection, range, true) ?? this.#sealedStep(selection, range, options))
        : (this.#sealedStep(selection, range, options) ?? this.#rawStep(selection, range, false));
      if (!step || !(await visit.blocks(step.blocks, range))) return;
      if (newestFirst) range.beforeId = step.firstId;
      else range.afterId = step.lastId;
    }
  }

  /** Whether an event after the cursor, of a type that the selection admits, was removed. */
  lostAfter(selection: Selection, afterId: number, since = 0): boolean {
    if (afterId >= this.#tables.tail.lastId) return false;
    if (this.#tables.tail.damagedThrough > afterId) return true;
    const { types } = this.#tables;
    return types.list().some((type) => type.lostThrough > afterId && type.lostUntil >= since && selection.admits(type));
  }

  #sealedStep(selection: Selection, range: IdRange, { order }: ScanOptions): Step | undefined {
    const { tail, chunks } = this.#tables;
    if (range.afterId >= tail.sealedThrough) return undefined;
    const found = chunks.nextSegment(selection, range, order === 'newest');
    if (!found[0]) return undefined;
    return {
      firstId: found.reduce((first, chunk) => Math.min(first, chunk.firstId), found[0].firstId),
      lastId: found[0].segment,
      blocks: found.flatMap((chunk) => chunks.open(chunk, order === 'any') ?? []),
    };
  }

  #rawStep(selection: Selection, { afterId, beforeId }: IdRange, newestFirst: boolean): Step | undefined {
    const mayMatch = (row: RawRow) =>
      row.lastId > afterId && row.firstId < beforeId && [...row.streams()].some(selection.admits);
    const { rows } = this.#tables.tail;
    const row = newestFirst ? rows.findLast(mayMatch) : rows.find(mayMatch);
    return row && { firstId: row.firstId, lastId: row.lastId, blocks: [row.block] };
  }
}
