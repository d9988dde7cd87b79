import { sumOf } from '../common/collections.js';
import { AfterlogError } from '../common/errors.js';
import { isLargeInteger } from '../common/json.js';
import { Column, type Columns, type Rows } from './columns.js';
import { type DataPath, eventPath } from './paths.js';
import { Percentiles } from './percentiles.js';
import { groupRows } from './rows.js';

export interface Grouping {
  field?: string;
  groupBy: string[];
  bucketMs?: number;
  percentiles?: number[];
}

export interface Group {
  key: Record<string, unknown>;
  count: number;
  sum?: number;
  min?: number;
  max?: number;
  avg?: number;
  [percentile: `p${number}`]: number | undefined;
}

interface Tally {
  parts: unknown[];
  sortKey: string;
  count: number;
  numbers: number;
  sum: number;
  min: number;
  max: number;
  values: Percentiles | undefined;
}

/** One level for each part of the key, which spares building a string for it. */
interface Branch {
  next?: Map<unknown, Branch>;
  tally?: Tally;
}

const MAX_GROUPS = 100_000;

const numberOf = (value: unknown) => (typeof value === 'number' || isLargeInteger(value) ? Number(value) : Number.NaN);

function bucketsOf({ timestamps }: Columns, bucketMs: number): Column {
  const starts = new Float64Array(timestamps.length);
  for (let row = 0; row < starts.length; row++) starts[row] = Math.floor((timestamps[row] ?? 0) / bucketMs) * bucketMs;
  return Column.ofNumbers(starts);
}

function addRows(tallies: Tally[], groupOf: Uint32Array | undefined, rows: Rows, numbers?: Float64Array): void {
  for (let index = 0; index < rows.length; index++) {
    const tally = tallies[groupOf?.[index] ?? 0];
    if (!tally) continue;
    tally.count++;
    const value = numbers ? (numbers[rows[index] ?? 0] ?? Number.NaN) : Number.NaN;
    if (Number.isNaN(value)) continue;
    tally.numbers++;
    tally.sum += value;
    if (value < tally.min) tally.min = value;
    if (value > tally.max) tally.max = value;
    tally.values?.add(value);
  }
}

/** Counts events, and sums one numeric field of them, by group. */
export class Aggregation {
  matched = 0;
  readonly #grouping: Grouping;
  readonly #names: string[];
  readonly #keyParts: DataPath['column'][];
  readonly #field: DataPath | undefined;
  readonly #root: Branch = {};
  readonly #tallies: Tally[] = [];

  constructor(grouping: Grouping) {
    const { field, groupBy, bucketMs } = grouping;
    this.#grouping = grouping;
    this.#names = [...(bucketMs ? ['bucket'] : []), ...groupBy];
    this.#keyParts = groupBy.map((name) => eventPath(name).column);
    if (bucketMs) this.#keyParts.unshift((block) => bucketsOf(block, bucketMs));
    this.#field = field === undefined ? undefined : eventPath(field);
  }

  add(block: Columns, rows: Rows): void {
    const keyColumns = this.#keyParts.map((columnOf) => columnOf(block));
    const { groupOf, firstRows } = groupRows(keyColumns, rows);
    const tallies = firstRows.map((row) => this.#tallyOf(keyColumns.map((column) => column.at(row) ?? null)));
    const field = this.#field?.column(block);
    const hasNumbers = field && (field.numbers || field.values.some((value) => !Number.isNaN(numberOf(value))));
    const numbers = hasNumbers ? field.toNumbers(block.count, numberOf) : undefined;
    this.matched += rows.length;
    if (!groupOf && !numbers && tallies[0]) tallies[0].count += rows.length;
    else addRows(tallies, groupOf, rows, numbers);
  }

  get groupCount(): number {
    return this.#tallies.length;
  }

  /** How many events had a number at the field. */
  get numberCount(): number {
    return sumOf(this.#tallies, ({ numbers }) => numbers);
  }

  /** The first of `groupBy` at which no event had a value. */
  get unusedKey(): string | undefined {
    return this.#names.find((_, index) => this.#tallies.every(({ parts }) => parts[index] === null));
  }

  /** Buckets in time order; otherwise the largest first. A group's figures are worked out only when it is taken. */
  *groups(offset: number, count: number): Iterable<Group> {
    const { bucketMs, percentiles = [] } = this.#grouping;
    const byBucket = (a: Tally, b: Tally) => (bucketMs ? Number(a.parts[0]) - Number(b.parts[0]) : 0);
    const byKey = (a: Tally, b: Tally) => (a.sortKey < b.sortKey ? -1 : 1);
    this.#tallies.sort((a, b) => byBucket(a, b) || b.sum - a.sum || b.count - a.count || byKey(a, b));
    for (const tally of this.#tallies.slice(offset, offset + count)) {
      const { parts, numbers, sum, min, max, values } = tally;
      yield {
        key: Object.fromEntries(this.#names.map((name, index) => [name, parts[index]])),
        count: tally.count,
        ...(numbers > 0 && { sum, min, max, avg: sum / numbers, ...values?.at(percentiles) }),
      };
    }
  }

  #tallyOf(parts: unknown[]): Tally {
    let branch = this.#root;
    for (const value of parts) {
      const part = value !== null && typeof value === 'object' ? `\0${JSON.stringify(value)}` : value;
      branch.next ??= new Map();
      let next = branch.next.get(part);
      if (!next) {
        next = {};
        branch.next.set(part, next);
      }
      branch = next;
    }
    branch.tally ??= this.#newTally(parts);
    return branch.tally;
  }

  #newTally(parts: unknown[]): Tally {
    if (this.#tallies.length >= MAX_GROUPS) {
      const message = `That makes more than the limit of ${MAX_GROUPS} groups. Narrow the filter, or widen bucketMs.`;
      throw new AfterlogError('limit_exceeded', message);
    }
    const values = this.#grouping.percentiles && new Percentiles();
    const sortKey = JSON.stringify(parts);
    const tally = { parts, sortKey, count: 0, numbers: 0, sum: 0, min: Infinity, max: -Infinity, values };
    this.#tallies.push(tally);
    return tally;
  }
}
