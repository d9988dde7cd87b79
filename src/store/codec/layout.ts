// A block holds the envelope's columns, and then one column for each key of `data`, with values only for the rows whose
// shape has that key. Its header describes each column. Their bulk is in pieces, which a chunk compresses one by one.
import type { NumberRange } from '../../query/columns.js';

export const COLUMN = {
  id: 0,
  timestamp: 1,
  source: 2,
  kind: 3,
  type: 4,
  subject: 5,
  imported: 6,
  shape: 7,
  whole: 8,
  fields: 9,
};

/** In the shape column: `data` is kept in one piece in the `whole` column. */
export const WHOLE = -1;
/** In the shape column: there is no `data`. */
export const NO_DATA = -2;
/** In the subject column, where null is a value. */
export const NO_SUBJECT = 0;

/**
 * Integers, each stored as `base` plus an offset of `width` bytes. The bytes are in planes, from the piece `at` on: the
 * lowest byte of every number, then the next byte of every number. Planes need no parsing, and the upper ones compress
 * very well.
 */
export interface Planes {
  count: number;
  base: number;
  width: number;
  at: number;
}

export type Integers = number[] | Planes;

export type Spelling = 'hex' | 'HEX' | 'base64';

/** A list of JSON values: as it is, as a piece of JSON, or as a piece of the bytes that its strings spell. */
export type PackedValues =
  unknown[] | { json: number; letters?: number } | { bytes: number; spelling: Spelling; lengths: PackedNumbers };

interface NumberFacts {
  /** Each integer is to be divided by this. */
  scale?: number;
  range?: NumberRange;
}

export type PackedNumbers = NumberFacts &
  ({ integers: Integers } | { from?: number; deltas: Integers } | { doubles: Planes });

export type PackedColumn =
  unknown[] | { same: unknown; count: number } | { values: PackedValues; codes?: Integers } | PackedNumbers;

export interface Header {
  /** The keys of `data`, in the order of their columns. */
  fields: string[];
  /** Each distinct list of keys, as indexes into `fields`. */
  shapes: number[][];
}

export interface PackedBlock {
  header: Header & { columns: PackedColumn[] };
  pieces: Uint8Array[];
}

/** A stored block of any format, from which columns are taken as they are needed. */
export interface BlockContent {
  readonly header: Header;
  /** Uncompressed. */
  readonly bytes: number;
  column(index: number): PackedColumn;
  piece(index: number): Buffer;
  plane(planes: Planes, nth: number): Uint8Array;
}
