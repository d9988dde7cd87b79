import { sumOf } from '../../common/collections.js';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import type { ArchiveCategory } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import { type Block, blockOf } from '../codec/block.js';
import { archivedEvents } from '../codec/raw-row.js';
import type { ArchiveRecord, ArchiveUsage, PartRecord } from '../tables/archive-table.js';
import type { Tables } from '../tables/tables.js';
import { type ScanOptions, Visit, type Visitor } from './visit.js';

/** A sealed part, or the events that are still in raw rows. */
interface Piece {
  firstId: number;
  lastId: number;
  count: number;
  open(): Block;
}

/** Gathers pieces whose ids interleave, as those must be merged to be read in order. */
function interleaving(pieces: Piece[]): Piece[][] {
  const groups: Piece[][] = [];
  let reach = Number.NEGATIVE_INFINITY;
  for (const piece of pieces.toSorted((a, b) => a.firstId - b.firstId)) {
    if (piece.firstId > reach) groups.push([]);
    groups.at(-1)?.push(piece);
    reach = Math.max(reach, piece.lastId);
  }
  return groups;
}

/** Reads encounters and captures, open or finished. A damaged part fails the read: totals without it would be wrong. */
export class ArchiveReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  get(id: string): ArchiveRecord | undefined {
    return this.#tables.archives.get(id);
  }

  /** Newest first, by event time. */
  list(category: ArchiveCategory): ArchiveRecord[] {
    return this.#tables.archives.list(category);
  }

  usage(category: ArchiveCategory): ArchiveUsage {
    return this.#tables.archives.usage(category);
  }

  /** Covers what the archive held when it began. */
  async scan(id: string, selection: Selection, options: ScanOptions, visitor: Visitor): Promise<void> {
    const range = { afterId: options.afterId ?? 0, beforeId: options.beforeId ?? Number.POSITIVE_INFINITY };
    const inRange = ({ firstId, lastId }: Piece) => lastId > range.afterId && firstId < range.beforeId;
    const pieces = this.#pieces(id, selection).filter(inRange);
    const groups = options.order === 'any' ? pieces.map((piece) => [piece]) : interleaving(pieces);
    const visit = new Visit(selection, options, visitor);
    for (const group of options.order === 'newest' ? groups.reverse() : groups) {
      const blocks = group.map((piece) => piece.open());
      if (!(await visit.blocks(blocks, range))) return;
    }
  }

  /** The event at a position, from 0, among those whose kind and type the selection admits. Opens only its part. */
  at(id: string, selection: Selection, position: number): RecordedEvent | undefined {
    let rest = position;
    for (const group of interleaving(this.#pieces(id, selection))) {
      const count = sumOf(group, (piece) => piece.count);
      if (rest < count) {
        const blocks = group.map((piece) => piece.open());
        const rows = blocks.flatMap((block) => block.ids.map((eventId, row) => ({ eventId, row, block })));
        const found = rows.sort((a, b) => a.eventId - b.eventId)[rest];
        return found?.block.reader()(found.row);
      }
      rest -= count;
    }
    return undefined;
  }

  #pieces(id: string, selection: Selection): Piece[] {
    const { archives, tail } = this.#tables;
    const pieces: Piece[] = archives
      .parts(id)
      .filter((part) => selection.admits(part) && part.maxTime >= selection.since && part.minTime <= selection.before)
      .map((part) => ({
        firstId: part.firstId,
        lastId: part.lastId,
        count: part.count,
        open: () => this.#openPart(id, part),
      }));
    const unsealed = tail.rows
      .flatMap((row) => (row.archiveIds.includes(id) ? archivedEvents(row.content, id) : []))
      .filter(selection.admits)
      .sort((a, b) => a.id - b.id);
    const [first, last] = [unsealed[0], unsealed.at(-1)];
    if (first && last) {
      pieces.push({ firstId: first.id, lastId: last.id, count: unsealed.length, open: () => blockOf(unsealed) });
    }
    return pieces;
  }

  #openPart(id: string, part: PartRecord): Block {
    try {
      return this.#tables.bodies.open(part.bodyId);
    } catch (error) {
      if (codeOf(error) !== 'corrupt_data') throw error;
      if (!this.#tables.archives.parts(id).some(({ bodyId }) => bodyId === part.bodyId))
        throw new AfterlogError('not_found', `The archive ${id} was removed or changed while it was being read.`);
      throw new AfterlogError(
        'corrupt_data',
        `A part of the archive ${id}, with ${part.count} ${part.type} events, is damaged: ${messageOf(error)}. Run afterlog verify.`,
      );
    }
  }
}
