// A commit of a few events would rewrite a page of the state, of the sources, of the archives and of their indexes. Instead
// it keeps those changes in its raw row, and they are folded into the tables by the next transaction.
import { crc32 } from 'node:zlib';
import type { Commit } from '../../events/commit/commit.js';
import { SMALL_ROW_EVENTS } from '../codec/raw-row.js';

/** A row as text, or null if it was deleted. */
export type RowText = string | null;

export interface DeferredRow {
  text: RowText;
  receivedAt: number;
}

/** A table whose readers also look at its deferred rows. */
export interface DeferringTable {
  deferred: Map<string, DeferredRow>;
  /** The rows as the commit leaves them, or undefined if it changes more than can be deferred. */
  rowsAfter(commit: Commit): [key: string, text: RowText][] | undefined;
  /** As it is in the database. */
  stored(key: string): string | undefined;
  fold(key: string, row: DeferredRow): void;
}

/**
 * The parts between commas that differ from the stored row, by their place. It does not build on earlier patches, so a
 * damaged raw row spoils no other.
 */
type Patch = { crc: number; parts: Record<number, string> };
export type Change = [table: number, key: string, value: RowText | Patch];

const MIN_LENGTH_TO_PATCH = 128;
/** A raw row should share its page with several others. */
const MAX_LENGTH = { row: 700, commit: 2000 };

function patchOf(stored: string | undefined, text: string): Patch | string {
  const [before = [], after] = [stored?.split(','), text.split(',')];
  if (before.length !== after.length) return text;
  const parts: Patch['parts'] = {};
  for (const [place, part] of after.entries()) if (part !== before[place]) parts[place] = part;
  return 2 * JSON.stringify(parts).length < text.length ? { crc: crc32(text), parts } : text;
}

/** Returns undefined if the row is not the one that the patch was made for, as may happen after a rescue. */
function patched(stored: string | undefined, { crc, parts }: Patch): string | undefined {
  const text = Object.assign(stored?.split(',') ?? [], parts).join();
  return crc32(text) === crc ? text : undefined;
}

export class DeferredWrites {
  readonly #tables: DeferringTable[];

  /** The order of the tables is part of the stored format. */
  constructor(tables: DeferringTable[]) {
    this.#tables = tables;
  }

  get isEmpty(): boolean {
    return this.#tables.every(({ deferred }) => deferred.size === 0);
  }

  /** Returns undefined for a commit that must write the tables itself. `onCommitted` shows the changes to readers. */
  defer(commit: Commit): { changes: Change[]; onCommitted(): void } | undefined {
    if (commit.events.length > SMALL_ROW_EVENTS) return undefined;
    const [changes, whole] = [[] as Change[], [] as Change[]];
    let length = 0;
    for (const [index, table] of this.#tables.entries()) {
      const rows = table.rowsAfter(commit);
      if (!rows) return undefined;
      for (const [key, text] of rows) {
        const value = text && text.length >= MIN_LENGTH_TO_PATCH ? patchOf(table.stored(key), text) : text;
        const valueLength = JSON.stringify(value).length;
        length += key.length + valueLength;
        if (valueLength > MAX_LENGTH.row || length > MAX_LENGTH.commit) return undefined;
        changes.push([index, key, value]);
        whole.push([index, key, text]);
      }
    }
    return { changes, onCommitted: () => this.replay(whole, commit.receivedAt) };
  }

  replay(changes: Change[], receivedAt: number): void {
    for (const [index, key, value] of changes) {
      const table = this.#tables[index];
      const text = value === null || typeof value === 'string' ? value : patched(table?.stored(key), value);
      if (text !== undefined) table?.deferred.set(key, { text, receivedAt });
    }
  }

  /** Runs a transaction that calls `fold` first. If it fails, the rows stay deferred. */
  folding<Result>(transaction: (fold: () => void) => Result): Result {
    const taken = this.#tables.map((table) => ({ table, rows: table.deferred }));
    for (const { table } of taken) table.deferred = new Map();
    try {
      return transaction(() => {
        for (const { table, rows } of taken) for (const [key, row] of rows) table.fold(key, row);
      });
    } catch (error) {
      for (const { table, rows } of taken) table.deferred = rows;
      throw error;
    }
  }
}
