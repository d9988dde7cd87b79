// The messages between the recorder and the engine's process.
import type { Batch, TablePlan } from './batch.js';
import type { SqlRows } from './results.js';
import type { Reads } from './statement.js';

export type Request =
  | { op: 'parse'; sql: string; tables: string[] }
  /** The only one that gets no reply. */
  | { op: 'rows'; table: string; batch: Batch }
  | { op: 'run'; sql: string; tables: TablePlan[]; maxBytes: number }
  | { op: 'reset' };

export interface Results {
  parse: { sql: string; reads: Reads };
  /** `mixed` names the columns whose values are of several types. */
  run: SqlRows & { mixed: string[] };
  /** The bytes of memory that the process still has. */
  reset: number;
}

export interface Reply {
  result?: Results[keyof Results];
  /** `isOurs` tells a refusal of Afterlog's from an error of DuckDB's. */
  error?: { message: string; isOurs: boolean };
}

/** What the process writes before it ends itself. Node writes the same words if its heap is full. */
export const OUT_OF_MEMORY = 'out of memory';
