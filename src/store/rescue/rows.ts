import { z } from 'zod';
import { KINDS } from '../../events/event.js';
import { isIntact } from '../codec/frame.js';
import type { PageFile } from './page-file.js';
import { readTreePage, type TreeRecord } from './tree-page.js';

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const [int, real, text, blob, kind] = [z.int(), z.number(), z.string(), z.instanceof(Buffer), z.enum(KINDS)];
const json = text.refine(isJson);
/** SQLite stores a null in the column that is the `rowid`. */
const rowid = z.null();

/** The columns of the tables in `migrations`. They differ enough for a row to be recognised without its table. */
const SHAPES = {
  schema: z.tuple([z.enum(['table', 'index']), text, text, int, text.nullable()]),
  log: z.tuple([text, int, int, int.optional()]),
  raw_rows: z.tuple([rowid, int, int, int, blob]),
  types: z.tuple([rowid, kind, text, json, int, int, real, int, int]),
  bodies: z.tuple([rowid, blob]),
  body_shares: z.tuple([int]),
  chunks: z.tuple([int, int, int, int, kind, real, real, int, int, int, int]),
  gaps: z.tuple([rowid, json]),
  sources: z.tuple([text, int, int, int, int, int, text.nullable()]),
  state: z.tuple([text, text, json, int]),
  archives: z.tuple([text, text, real, int, int, int, int, int, int, int, json, int]),
  archive_parts: z.tuple([text, int, int, int, kind, text, real, real, int]),
  audit: z.tuple([rowid, int, text, text, text, text, int]),
};

type Table = keyof typeof SHAPES;
type Row<Name extends Table> = z.infer<(typeof SHAPES)[Name]>;

const WITHOUT_ROWID = new Set<string>(['chunks', 'sources', 'state', 'archive_parts']);
/** SQLite's own limit. Damaged pages may lead to each other in a circle. */
const MAX_TREE_DEPTH = 20;

const isTable = (name: string | undefined): name is Table => Object.hasOwn(SHAPES, name ?? '');

function isRowOf<Name extends Table>(table: Name, record: TreeRecord): record is TreeRecord & { values: Row<Name> } {
  return (
    // A column that a migration added is missing from the rows that were written before.
    record.values.length <= SHAPES[table].def.items.length &&
    record.values.length >= SHAPES[table].def.items.length - 1 &&
    WITHOUT_ROWID.has(table) === (record.rowid === undefined) &&
    SHAPES[table].safeParse(record.values).success
  );
}

/**
 * Every row that can still be read from a database. All pages are tried, not only those that a table leads to, so a lost
 * page costs only its own rows. No deleted row comes back, because a store overwrites the pages that it frees.
 */
export class FoundRows {
  /** The pages that are missing or damaged, each with its table or index if that is known. */
  readonly lostPages = new Map<number, string | undefined>();
  readonly #file: PageFile;
  /** All records but the bodies, by page. */
  readonly #records = new Map<number, TreeRecord[]>();
  /** Where each intact body is. They are read again when needed, because together they may not fit in memory. */
  readonly #bodies = new Map<number, { page: number; cell: number }>();

  constructor(file: PageFile) {
    this.#file = file;
    const parents = new Map<number, number>();
    const malformed = new Set<number>();
    for (let number = 1; number <= file.lastPage; number++) {
      const page = readTreePage(file, number);
      if (!page) continue;
      for (const child of page.children) parents.set(child, number);
      const records: TreeRecord[] = [];
      this.#records.set(number, records);
      for (const [cell, read] of page.records.entries()) {
        const record = read();
        if (!record) malformed.add(number);
        else if (!isRowOf('bodies', record)) records.push(record);
        else if (isIntact(record.values[1])) this.#bodies.set(record.rowid ?? 0, { page: number, cell });
      }
    }
    this.#findLostPages(parents, malformed);
  }

  /** Ascending. */
  get bodyIds(): number[] {
    return [...this.#bodies.keys()].sort((a, b) => a - b);
  }

  /** Without the whole schema, a table's first page can be lost unnoticed. */
  mayHaveLost(tables: string[]): boolean {
    return [...this.lostPages.values()].some((table = 'schema') => table === 'schema' || tables.includes(table));
  }

  hasBody(id: number): boolean {
    return this.#bodies.has(id);
  }

  body(id: number): Buffer {
    const place = this.#bodies.get(id);
    const record = place && readTreePage(this.#file, place.page)?.records[place.cell]?.();
    if (record && isRowOf('bodies', record)) return record.values[1];
    throw new Error(`${this.#file.path} changed while it was being read`);
  }

  /** In the order of their `rowid`s, if they have any. */
  of<Name extends Table>(table: Name): { rowid: number | undefined; values: Row<Name> }[] {
    return [...this.#records.values()]
      .flat()
      .filter((record) => isRowOf(table, record))
      .sort((a, b) => (a.rowid ?? 0) - (b.rowid ?? 0));
  }

  #findLostPages(parents: Map<number, number>, malformed: Set<number>): void {
    const schema = this.of('schema');
    const roots = new Map([[1, 'schema'], ...schema.map(({ values: [, name, , root] }) => [root, name] as const)]);
    const tableOf = (number: number | undefined, depth = 0): string | undefined =>
      number === undefined || depth > MAX_TREE_DEPTH
        ? undefined
        : (roots.get(number) ?? tableOf(parents.get(number), depth + 1));
    for (const number of [...roots.keys(), ...parents.keys()]) {
      const table = tableOf(number);
      const records = this.#records.get(number);
      const fits = (record: TreeRecord) => !isTable(table) || isRowOf(table, record);
      if (!records?.every(fits) || malformed.has(number)) this.lostPages.set(number, table);
    }
  }
}
