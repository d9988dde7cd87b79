import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import type { Block, RowReader } from '../codec/block.js';
import type { IdRange } from '../tables/chunk-table.js';
import { pacer } from './pacer.js';

const ROWS_BETWEEN_PAUSES = 512;

/** Returns false to end the scan. */
export type Visitor = (event: RecordedEvent) => boolean | undefined;

export interface ScanOptions extends Partial<IdRange> {
  /** `any` skips merging chunks by id, for readers that only aggregate. The default is `oldest`. */
  order?: 'oldest' | 'newest' | 'any';
  /** The keys of `data` that the visitor reads. By default it gets them all. */
  fields?: readonly string[];
  /** The most events that the visitor will take, not counting imported events that the selection skips. */
  limit?: number;
  signal?: AbortSignal;
}

interface Match {
  id: number;
  row: number;
  read: RowReader;
}

/** Passes the matching events of one scan to its visitor, block by block, pausing regularly for other work. */
export class BlockScanner {
  readonly #selection: Selection;
  readonly #options: ScanOptions;
  readonly #visitor: Visitor;
  readonly #pause: () => Promise<void>;

  constructor(selection: Selection, options: ScanOptions, visitor: Visitor) {
    this.#selection = selection;
    this.#options = options;
    this.#visitor = visitor;
    this.#pause = pacer(options.signal);
  }

  /** Visits the matches in blocks whose ids overlap, and empties the list. Returns false if the visitor stopped. */
  async scan(blocks: Block[], range: IdRange): Promise<boolean> {
    const matches: Match[] = [];
    // Taking each block off the list lets its unpacked columns be garbage collected early.
    for (let block = blocks.shift(); block; block = blocks.shift()) {
      await this.#pause();
      if (block.digest && !this.#selection.mayMatch(block.digest)) continue;
      if (this.#options.order !== 'any') await this.#collectMatches(block, range, matches);
      else if (!(await this.#visitUnordered(block, range))) return false;
    }
    const direction = this.#options.order === 'newest' ? -1 : 1;
    matches.sort((a, b) => direction * (a.id - b.id));
    return this.#inRanges(matches.length, (start, end) =>
      matches.slice(start, end).every(({ read, row }) => this.#visitor(read(row)) !== false),
    );
  }

  /** Calls `handle` on successive ranges of `length` rows, pausing between them, until it returns false. */
  async #inRanges(length: number, handle: (start: number, end: number) => boolean): Promise<boolean> {
    for (let start = 0; start < length; start += ROWS_BETWEEN_PAUSES) {
      if (start > 0) await this.#pause();
      if (!handle(start, Math.min(length, start + ROWS_BETWEEN_PAUSES))) return false;
    }
    return true;
  }

  #visitUnordered(block: Block, { afterId, beforeId }: IdRange): Promise<boolean> {
    const [selection, { fields }, visitor, { ids }] = [this.#selection, this.#options, this.#visitor, block];
    const read = block.reader(fields && selection.fields && [...fields, ...selection.fields]);
    return this.#inRanges(ids.length, (start, end) => {
      for (let row = start; row < end; row++) {
        const id = ids[row] ?? 0;
        if (id <= afterId || id >= beforeId) continue;
        const event = read(row);
        if (selection.matches(event) && visitor(event) === false) return false;
      }
      return true;
    });
  }

  /** Finds matches by unpacking only the fields that the selection needs. The rest are unpacked on the first visit. */
  #collectMatches(block: Block, { afterId, beforeId }: IdRange, matches: Match[]): Promise<boolean> {
    const [selection, { fields, limit, order }, { ids }] = [this.#selection, this.#options, block];
    const probe = block.reader(selection.fields);
    let reader: RowReader | undefined;
    const read: RowReader = (row) => {
      reader ??= block.reader(fields);
      return reader(row);
    };
    let wanted = limit ?? ids.length;
    return this.#inRanges(ids.length, (start, end) => {
      for (let step = start; step < end && wanted > 0; step++) {
        const row = order === 'newest' ? ids.length - 1 - step : step;
        const id = ids[row] ?? 0;
        if (id <= afterId || id >= beforeId) continue;
        const event = probe(row);
        if (!selection.matches(event)) continue;
        matches.push({ id, row, read });
        if (!selection.passesOver(event)) wanted--;
      }
      return wanted > 0;
    });
  }
}
