import { type Integers, PlaneReader } from './planes.js';

/** A list of JSON values, in whichever form is smallest and quickest to read. */
export type PackedColumn =
  | unknown[]
  | { same: unknown; count: number }
  | { values: unknown[]; codes: Integers }
  | { integers: Integers }
  | { from?: number; deltas: Integers };

type Numbers = Pick<number[], 'length' | 'at'>;

// Each encoding has its own loop and array, so that V8 can specialize each for integers, doubles or references.

function decode(codes: Numbers, dictionary: unknown[]): unknown[] {
  const values = new Array<unknown>(codes.length);
  for (let row = 0; row < values.length; row++) values[row] = dictionary[codes.at(row) ?? 0];
  return values;
}

function copy(numbers: Numbers): number[] {
  const values = new Array<number>(numbers.length);
  for (let row = 0; row < values.length; row++) values[row] = numbers.at(row) ?? 0;
  return values;
}

function sumDeltas(deltas: Numbers, from: number): number[] {
  const values = new Array<number>(deltas.length);
  for (let row = 0, sum = from; row < values.length; row++) {
    sum += deltas.at(row) ?? 0;
    values[row] = sum;
  }
  return values;
}

export function unpackColumn(column: PackedColumn, planes: Uint8Array): unknown[] {
  const read = (integers: Integers) => (Array.isArray(integers) ? integers : new PlaneReader(integers, planes));
  if (Array.isArray(column)) return column;
  if ('same' in column) return new Array(column.count).fill(column.same);
  if ('codes' in column) return decode(read(column.codes), column.values);
  return 'integers' in column ? copy(read(column.integers)) : sumDeltas(read(column.deltas), column.from ?? 0);
}
