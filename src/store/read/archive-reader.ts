import { sumOf } from '../../common/collections.js';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import type { ArchiveCategory } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import { type Block, EventBlock } from '../codec/block.js';
import { type ArchiveChunkRecord, type ArchiveRecord, type ArchiveUsage, mayHold } from '../tables/archive-table.js';
import type { Tables } from '../tables/tables.js';
import {
  type ColumnVisitor,
  columnScanner,
  eventScanner,
  type Scanner,
  type ScanOptions,
  type Visitor,
} from './visit.js';

/** A sealed chunk of an archive, or all of the archive's events that are still in raw rows. */
interface LazyBlock {
  firstId: number;
  lastId: number;
  count: number;
  open(): Block;
}

/** Groups blocks whose id ranges overlap, because they must be merged to be read in order. */
function groupOverlapping(lazyBlocks: LazyBlock[]): LazyBlock[][] {
  const groups: LazyBlock[][] = [];
  let highestId = Number.NEGATIVE_INFINITY;
  for (const lazy of lazyBlocks.toSorted((a, b) => a.firstId - b.firstId)) {
    if (lazy.firstId > highestId) groups.push([]);
    groups.at(-1)?.push(lazy);
    highestId = Math.max(highestId, lazy.lastId);
  }
  return groups;
}

/** Reads open and finished archives. A damaged chunk fails the read, because totals without it would be wrong. */
export class ArchiveReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  get(id: string): ArchiveRecord | undefined {
    return this.#tables.archives.get(id);
  }

  list(category: ArchiveCategory): ArchiveRecord[] {
    return this.#tables.archives.list(category);
  }

  unclassified(): string[] {
    return this.#tables.archives.unclassified();
  }

  usage(category: ArchiveCategory): ArchiveUsage {
    return this.#tables.space.usage(category);
  }

  /** Visits the matching events that the archive held when the scan began. */
  scan(id: string, selection: Selection, options: ScanOptions, visitor: Visitor): Promise<void> {
    return this.#scanWith(eventScanner(selection, options, visitor), id, selection, options);
  }

  /** The same, by column. */
  scanColumns(id: string, selection: Selection, options: ScanOptions, visitor: ColumnVisitor): Promise<void> {
    return this.#scanWith(columnScanner(selection, options, visitor), id, selection, { ...options, order: 'any' });
  }

  async #scanWith(scanner: Scanner, id: string, selection: Selection, options: ScanOptions): Promise<void> {
    const range = { afterId: options.afterId ?? 0, beforeId: options.beforeId ?? Number.POSITIVE_INFINITY };
    const inRange = ({ firstId, lastId }: LazyBlock) => lastId > range.afterId && firstId < range.beforeId;
    const lazyBlocks = this.#lazyBlocks(id, selection).filter(inRange);
    const groups = options.order === 'any' ? lazyBlocks.map((lazy) => [lazy]) : groupOverlapping(lazyBlocks);
    for (const group of options.order === 'newest' ? groups.reverse() : groups) {
      const blocks = group.map((lazy) => lazy.open());
      if (!(await scanner(blocks, range))) return;
    }
  }

  /** The event at an index, from 0, among those of the selected types, which must not be pooled. */
  at(id: string, selection: Selection, position: number): RecordedEvent | undefined {
    let rest = position;
    for (const group of groupOverlapping(this.#lazyBlocks(id, selection))) {
      const count = sumOf(group, (lazy) => lazy.count);
      if (rest < count) {
        const blocks = group.map((lazy) => lazy.open());
        const rows = blocks.flatMap((block) => Array.from(block.ids, (eventId, row) => ({ eventId, row, block })));
        const found = rows.sort((a, b) => a.eventId - b.eventId)[rest];
        return found?.block.reader()(found.row);
      }
      rest -= count;
    }
    return undefined;
  }

  #lazyBlocks(id: string, selection: Selection): LazyBlock[] {
    const { archives, tail } = this.#tables;
    const lazyBlocks: LazyBlock[] = archives
      .chunks(id)
      .filter(
        (chunk) => mayHold(chunk, selection) && chunk.maxTime >= selection.since && chunk.minTime <= selection.before,
      )
      .map((chunk) => ({
        firstId: chunk.firstId,
        lastId: chunk.lastId,
        count: chunk.count,
        open: () => this.#openChunk(id, chunk),
      }));
    const unsealed = tail.rows
      .flatMap((row) => row.eventsOfArchive(id))
      .filter(selection.admits)
      .sort((a, b) => a.id - b.id);
    const [first, last] = [unsealed[0], unsealed.at(-1)];
    if (first && last) {
      lazyBlocks.push({
        firstId: first.id,
        lastId: last.id,
        count: unsealed.length,
        open: () => new EventBlock(unsealed),
      });
    }
    return lazyBlocks;
  }

  #openChunk(id: string, chunk: ArchiveChunkRecord): Block {
    try {
      return this.#tables.bodies.open(chunk.bodyId);
    } catch (error) {
      if (codeOf(error) !== 'corrupt_data') throw error;
      if (!this.#tables.archives.chunks(id).some(({ bodyId }) => bodyId === chunk.bodyId))
        throw new AfterlogError('not_found', `The archive ${id} was removed or changed while it was being read.`);
      throw new AfterlogError(
        'corrupt_data',
        `A chunk of the archive ${id}, with ${chunk.count} ${chunk.type || chunk.kind} events, is damaged: ${messageOf(error)}. Run afterlog verify.`,
      );
    }
  }
}
