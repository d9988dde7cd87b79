import type { RecordedEvent } from '../../events/event.js';
import { allRows, type Columns, type RowReader, type Rows } from '../../query/columns.js';
import type { Selection } from '../../query/filter.js';
import { keepIdsBetween } from '../../query/rows.js';
import type { IdRange } from '../tables/chunk-table.js';
import { pacer } from './pacer.js';

const ROWS_BETWEEN_PAUSES = 512;

/** Returns false to end the scan. */
export type Visitor = (event: RecordedEvent) => boolean | undefined;
/** Gets the matching rows of each block that has any, in no order. */
export type ColumnVisitor = (block: Columns, rows: Rows) => void | Promise<void>;

export interface ScanOptions extends Partial<IdRange> {
  /** `any` skips merging chunks by id, for readers that only aggregate. The default is `oldest`. */
  order?: 'oldest' | 'newest' | 'any';
  /** The keys of `data` that the visitor reads. By default it gets them all. */
  fields?: readonly string[];
  /** The most events that the visitor will take, not counting imported events that the selection skips. */
  limit?: number;
  signal?: AbortSignal;
}

/** Visits the matches in blocks whose ids overlap, and empties the list. Returns false if the visitor stopped. */
export type Scanner = (blocks: Columns[], range: IdRange) => Promise<boolean>;

type Pause = () => Promise<void>;

/** Calls `handle` with each number below `length`, pausing regularly, until it returns false. */
async function paced(length: number, pause: Pause, handle: (index: number) => boolean | undefined): Promise<boolean> {
  const handleRange = (start: number, end: number) => {
    for (let index = start; index < end; index++) if (handle(index) === false) return false;
    return true;
  };
  for (let start = 0; start < length; start += ROWS_BETWEEN_PAUSES) {
    if (start > 0) await pause();
    if (!handleRange(start, Math.min(length, start + ROWS_BETWEEN_PAUSES))) return false;
  }
  return true;
}

/** With a limit, it stops at that many from the end at which the scan begins. */
async function matchingRows(block: Columns, range: IdRange, selection: Selection, options: ScanOptions, pause: Pause) {
  await pause();
  const rows = selection.narrow(block, keepIdsBetween(block, allRows(block.count), range.afterId, range.beforeId));
  const { remainder, parsed } = selection;
  let wanted = options.limit ?? rows.length;
  if (rows.length === 0 || (!remainder && wanted >= rows.length)) return rows;

  const [read, imported] = [remainder && block.reader(remainder.fields), block.envelope('imported')];
  const [kept, isReversed] = [[] as number[], options.order === 'newest'];
  await paced(rows.length, pause, (index) => {
    const row = rows[isReversed ? rows.length - 1 - index : index] ?? 0;
    if (read && !remainder?.holds(read(row))) return true;
    kept.push(row);
    return (parsed.skipImported && imported.at(row) === true) || --wanted > 0;
  });
  return new Uint32Array(isReversed ? kept.reverse() : kept);
}

export function columnScanner(selection: Selection, options: ScanOptions, visit: ColumnVisitor): Scanner {
  const pause = pacer(options.signal);
  return async (blocks, range) => {
    // Taking each block off the list lets its unpacked columns be garbage collected early.
    for (let block = blocks.shift(); block; block = blocks.shift()) {
      const rows = await matchingRows(block, range, selection, options, pause);
      if (rows.length > 0) await visit(block, rows);
    }
    return true;
  };
}

/** One block's matches, of which `taken` have been visited. */
interface Matches {
  block: Columns;
  rows: Rows;
  taken: number;
  /** The id of the next, negated when the newest come first. */
  rank: number;
  read?: RowReader;
}

export function eventScanner(selection: Selection, options: ScanOptions, visit: Visitor): Scanner {
  const pause = pacer(options.signal);
  const { order, fields } = options;
  const nextRow = ({ rows, taken }: Matches) => rows[order === 'newest' ? rows.length - 1 - taken : taken] ?? 0;
  const rankOf = (matches: Matches) => (order === 'newest' ? -1 : 1) * (matches.block.ids[nextRow(matches)] ?? 0);

  /** Merges by keeping the lists sorted by their next id. A block's data is unpacked only when its first match is due. */
  function visitInOrder(lists: Matches[]): Promise<boolean> {
    lists.sort((a, b) => b.rank - a.rank);
    const count = lists.reduce((sum, { rows }) => sum + rows.length, 0);
    return paced(count, pause, () => {
      const next = lists.pop();
      if (!next) return false;
      next.read ??= next.block.reader(fields);
      const event = next.read(nextRow(next));
      if (++next.taken < next.rows.length) {
        next.rank = rankOf(next);
        let place = lists.push(next) - 1;
        for (
          let other = lists[place - 1];
          other && other.rank < next.rank;
          other = place > 0 ? lists[place - 1] : undefined
        ) {
          lists[place--] = other;
        }
        lists[place] = next;
      }
      return visit(event);
    });
  }

  return async (blocks, range) => {
    const lists: Matches[] = [];
    for (let block = blocks.shift(); block; block = blocks.shift()) {
      const rows = await matchingRows(block, range, selection, options, pause);
      if (rows.length === 0) continue;
      const matches: Matches = { block, rows, taken: 0, rank: 0, read: undefined };
      matches.rank = rankOf(matches);
      if (order !== 'any') lists.push(matches);
      else if (!(await visitInOrder([matches]))) return false;
    }
    return visitInOrder(lists);
  };
}
