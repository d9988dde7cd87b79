import { AfterlogError } from '../common/errors.js';
import { isLargeInteger } from '../common/json.js';
import type { RecordedEvent } from '../events/event.js';
import { type DataPath, eventPath } from './paths.js';
import { Percentiles } from './percentiles.js';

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

/** One level for each part of the key, which spares building a string for every event. */
interface Branch {
  next?: Map<unknown, Branch>;
  tally?: Tally;
}

const MAX_GROUPS = 100_000;

/** Counts events, and sums one numeric field of them, by group. */
export class Aggregation {
  /** The keys of `data` that it reads. */
  readonly fields: string[];
  matched = 0;
  readonly #grouping: Grouping;
  readonly #names: string[];
  readonly #keyParts: DataPath[];
  readonly #field: DataPath | undefined;
  readonly #root: Branch = {};
  readonly #tallies: Tally[] = [];

  constructor(grouping: Grouping) {
    const { field, groupBy, bucketMs } = grouping;
    this.#grouping = grouping;
    this.#names = [...(bucketMs ? ['bucket'] : []), ...groupBy];
    this.#keyParts = groupBy.map(eventPath);
    if (bucketMs) this.#keyParts.unshift({ fields: [], read: (e) => Math.floor(e.timestamp / bucketMs) * bucketMs });
    this.#field = field === undefined ? undefined : eventPath(field);
    this.fields = [...this.#keyParts, this.#field].flatMap((path) => path?.fields ?? []);
  }

  add(event: RecordedEvent): void {
    const tally = this.#tallyOf(event);
    this.matched++;
    tally.count++;
    const stored = this.#field?.read(event);
    const value = isLargeInteger(stored) ? Number(stored) : stored;
    if (typeof value !== 'number') return;
    tally.numbers++;
    tally.sum += value;
    if (value < tally.min) tally.min = value;
    if (value > tally.max) tally.max = value;
    tally.values?.add(value);
  }

  get groupCount(): number {
    return this.#tallies.length;
  }

  /** Whether any event had a number at the field. */
  get hasNumbers(): boolean {
    return this.#tallies.some(({ numbers }) => numbers > 0);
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

  #tallyOf(event: RecordedEvent): Tally {
    let branch = this.#root;
    for (const path of this.#keyParts) {
      const value = path.read(event) ?? null;
      const part = value !== null && typeof value === 'object' ? `\0${JSON.stringify(value)}` : value;
      branch.next ??= new Map();
      let next = branch.next.get(part);
      if (!next) {
        next = {};
        branch.next.set(part, next);
      }
      branch = next;
    }
    branch.tally ??= this.#newTally(event);
    return branch.tally;
  }

  #newTally(event: RecordedEvent): Tally {
    if (this.#tallies.length >= MAX_GROUPS) {
      const message = `That makes more than the limit of ${MAX_GROUPS} groups. Narrow the filter, or widen bucketMs.`;
      throw new AfterlogError('limit_exceeded', message);
    }
    const parts = this.#keyParts.map((path) => path.read(event) ?? null);
    const values = this.#grouping.percentiles && new Percentiles();
    const sortKey = JSON.stringify(parts);
    const tally = { parts, sortKey, count: 0, numbers: 0, sum: 0, min: Infinity, max: -Infinity, values };
    this.#tallies.push(tally);
    return tally;
  }
}
