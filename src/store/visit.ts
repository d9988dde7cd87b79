import type { RecordedEvent } from '../events/event.js';
import type { Selection } from '../events/filter.js';
import type { Block, RowReader } from './block.js';
import type { IdRange } from './chunk-table.js';

/** Returns false to end the scan. */
export type Visitor = (event: RecordedEvent) => boolean | undefined;

export interface ScanOptions extends Partial<IdRange> {
  /** `any` spares the merging of chunks, for readers that only add up. The default is `oldest`. */
  order?: 'oldest' | 'newest' | 'any';
  /** The keys of `data` that the visitor reads. By default it gets them all. */
  fields?: readonly string[];
  /** The most events that the visitor will take, not counting those that the selection passes over. */
  limit?: number;
  signal?: AbortSignal;
}

function visitUnordered(block: Block, selection: Selection, range: IdRange, options: ScanOptions, visit: Visitor) {
  const read = block.reader(options.fields && selection.fields && [...options.fields, ...selection.fields]);
  return block.ids.every((id, row) => {
    if (id <= range.afterId || id >= range.beforeId) return true;
    const event = read(row);
    return !selection.matches(event) || visit(event) !== false;
  });
}

function matchingRows(block: Block, selection: Selection, range: IdRange, options: ScanOptions): number[] {
  const { ids } = block;
  const probe = block.reader(selection.fields);
  const rows: number[] = [];
  let wanted = options.limit ?? ids.length;
  for (let step = 0; step < ids.length && wanted > 0; step++) {
    const row = options.order === 'newest' ? ids.length - 1 - step : step;
    const id = ids[row] ?? 0;
    if (id <= range.afterId || id >= range.beforeId) continue;
    const event = probe(row);
    if (!selection.matches(event)) continue;
    rows.push(row);
    if (!selection.passesOver(event)) wanted--;
  }
  return rows;
}

/** Visits the matches in blocks whose ids interleave. Returns false if the visitor ended the scan. */
export function visitBlocks(
  blocks: Block[],
  selection: Selection,
  range: IdRange,
  options: ScanOptions,
  visit: Visitor,
) {
  if (options.order === 'any') return blocks.every((block) => visitUnordered(block, selection, range, options, visit));

  const matches = blocks.flatMap((block) => {
    let reader: RowReader | undefined;
    const read: RowReader = (row) => {
      reader ??= block.reader(options.fields);
      return reader(row);
    };
    return matchingRows(block, selection, range, options).map((row) => ({ id: block.ids[row] ?? 0, row, read }));
  });
  const direction = options.order === 'newest' ? -1 : 1;
  return matches.sort((a, b) => direction * (a.id - b.id)).every(({ read, row }) => visit(read(row)) !== false);
}
