import type { Filter } from '../../query/filter.js';
import type { Facets } from '../../recorder/facets.js';
import type { Batch, ColumnPlan } from '../../sql/batch.js';
import type { Reads } from '../../sql/statement.js';

export type SqlFacets = Pick<Facets, 'log' | 'encounters' | 'captures' | 'packetCatalog'>;

/** What the tables of one call hold. */
export interface Scope {
  filter: Filter;
  encounterIds?: string[];
  sessionId?: string;
  framing?: string;
}

export interface LoadRequest {
  /** In lower case. Undefined if all columns are read. */
  names: string[] | undefined;
  sample: Reads['sample'];
  send(batch: Batch): Promise<void>;
  signal: AbortSignal;
}

export interface LoadedTable {
  /** All that it has, loaded or not. `field` is the key in `data` that a column holds. */
  columns: (ColumnPlan & { field?: string })[];
  rowCount: number;
  historyLost?: boolean;
}

export interface Table {
  name: string;
  /** Set for the table of a type. */
  type?: { name: string };
  /** How many rows it has before the filter, if that is known without reading it. */
  count?: number;
  /** Its columns, each with its type, as judged from its newest rows. */
  describe(): Promise<string[]>;
  load(request: LoadRequest): Promise<LoadedTable>;
  /** What to know about its rows, once they are loaded. */
  note?(): string | undefined;
}

export const isNamed = (names: LoadRequest['names'], { name }: { name: string }) =>
  names?.includes(name.toLowerCase()) ?? true;
