// Events are stored as lines of JSON: a header, the envelope's columns, and then one column for each key of `data`, with
// values only for the rows whose shape has that key. After the last line come the planes that hold their whole numbers.

export interface Header {
  /** The keys of `data`, in the order of their columns. */
  fields: string[];
  /** Each distinct list of keys, as indexes into `fields`. */
  shapes: number[][];
}

export const LINE = {
  header: 0,
  id: 1,
  timestamp: 2,
  source: 3,
  kind: 4,
  type: 5,
  subject: 6,
  imported: 7,
  shape: 8,
  whole: 9,
  fields: 10,
};

/** In the shape column: `data` is kept in one piece in the `whole` column. */
export const WHOLE = -1;
/** In the shape column: there is no `data`. */
export const NO_DATA = -2;
/** In the subject column, where null is a value. */
export const NO_SUBJECT = 0;
