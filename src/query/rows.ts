// Choosing and grouping the rows of a block.
import type { RecordedEvent } from '../events/event.js';
import {
  type Column,
  type ColumnKeys,
  type Columns,
  columnsAt,
  NO_ROWS,
  type NumberRange,
  partialEvent,
  type Rows,
} from './columns.js';

/** Up to this many combinations, a table is quicker than a map. */
const MAX_TABLE_LENGTH = 1 << 16;

/** The rows of one group have the same values. Two groups may have too, since a dictionary may repeat a value. */
export interface RowGroups {
  /** For each of the rows, in their order. It is absent if there is only one group. */
  groupOf: Uint32Array | undefined;
  /** One row of each group. */
  firstRows: number[];
}

function split({ groupOf, firstRows }: RowGroups, { numbers, values, codes }: Column, rows: Rows): RowGroups {
  const result = { groupOf: new Uint32Array(rows.length), firstRows: [] as number[] };
  const combinations = firstRows.length * values.length;
  if (codes && combinations <= MAX_TABLE_LENGTH) {
    const table = new Uint32Array(combinations);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      const place = (groupOf ? (groupOf[index] ?? 0) * values.length : 0) + (codes[row] ?? 0);
      if (table[place] === 0) table[place] = result.firstRows.push(row);
      result.groupOf[index] = (table[place] ?? 0) - 1;
    }
    return result;
  }
  const [cells, known] = [numbers ?? codes ?? [], firstRows.map(() => new Map<number, number>())];
  let [lastParent, lastCell, group] = [-1, 0, 0];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    const parent = groupOf?.[index] ?? 0;
    const cell = cells[row] ?? 0;
    if (parent !== lastParent || cell !== lastCell) {
      group = known[parent]?.get(cell) ?? result.firstRows.length;
      if (group === result.firstRows.length) known[parent]?.set(cell, result.firstRows.push(row) - 1);
      lastParent = parent;
      lastCell = cell;
    }
    result.groupOf[index] = group;
  }
  return result;
}

export function groupRows(columns: Column[], rows: Rows): RowGroups {
  const whole: RowGroups = { groupOf: undefined, firstRows: [...rows.subarray(0, 1)] };
  return columns.reduce((groups, column) => (column.isConstant ? groups : split(groups, column, rows)), whole);
}

/** The rows that pass a test which reads only `keys`. It runs once for each combination of their values. */
export function keepByKeys(
  block: Columns,
  keys: ColumnKeys,
  rows: Rows,
  holds: (event: RecordedEvent) => boolean,
): Rows {
  const { groupOf, firstRows } = groupRows(columnsAt(block, keys), rows);
  const verdicts = firstRows.map((row) => holds(partialEvent(block, keys, row)));
  if (!verdicts.includes(false)) return rows;
  return groupOf ? rows.filter((_, index) => verdicts[groupOf[index] ?? 0]) : NO_ROWS;
}

/** The place of the first of `rows` whose id is at least `id`. */
export function placeOfId(ids: Float64Array, rows: Rows, id: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ids[rows[middle] ?? 0] ?? 0) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Neither end is included. */
export function keepIdsBetween(block: Columns, rows: Rows, afterId: number, beforeId: number): Rows {
  const [first, last] = block.idRange;
  if (first > afterId && last < beforeId) return rows;
  return rows.subarray(placeOfId(block.ids, rows, afterId + 1), placeOfId(block.ids, rows, beforeId));
}

/** Both ends are included. */
export function keepTimesWithin(block: Columns, rows: Rows, [since, before]: NumberRange): Rows {
  if (since === -Infinity && before === Infinity) return rows;
  const [earliest, latest] = block.timeRange;
  if (latest < since || earliest > before) return NO_ROWS;
  if (earliest >= since && latest <= before) return rows;
  const [{ timestamps }, kept] = [block, new Uint32Array(rows.length)];
  let count = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    const time = timestamps[row] ?? 0;
    if (time >= since && time <= before) kept[count++] = row;
  }
  return kept.subarray(0, count);
}

/** The rows that are in any of the lists. */
export function union(lists: Rows[]): Rows {
  const [first = NO_ROWS, ...others] = lists.filter(({ length }) => length > 0);
  return others.length === 0
    ? first
    : Uint32Array.from(new Set([first, ...others].flatMap((rows) => [...rows]))).sort();
}
