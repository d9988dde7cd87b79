import { AfterlogError } from '../common/errors.js';
import { isLargeInteger } from '../common/json.js';
import type { RecordedEvent } from '../events/event.js';
import { type DataPath, dataPath } from './paths.js';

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
  count: number;
  numbers: number;
  sum: number;
  min: number;
  max: number;
  values: number[];
}

/** One level for each part of the key, which spares building a string for every event. */
interface Branch {
  next?: Map<unknown, Branch>;
  tally?: Tally;
}

const MAX_GROUPS = 100_000;
const ENVELOPE_KEYS = ['id', 'timestamp', 'source', 'kind', 'type', 'subject', 'imported'] as const;

function pathOf(name: string): DataPath {
  const key = ENVELOPE_KEYS.find((candidate) => candidate === name);
  return key ? { fields: [], read: (event) => event[key] } : dataPath(name);
}

/** Nearest rank, so that each is a value that occurred. */
function percentilesOf(values: number[], wanted: number[]): Record<string, number | undefined> {
  const sorted = Float64Array.from(values).sort();
  const at = (percent: number) => sorted[Math.max(0, Math.ceil((percent * sorted.length) / 100) - 1)];
  return Object.fromEntries(wanted.map((percent) => [`p${percent}`, at(percent)]));
}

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
    this.#keyParts = groupBy.map(pathOf);
    if (bucketMs) this.#keyParts.unshift({ fields: [], read: (e) => Math.floor(e.timestamp / bucketMs) * bucketMs });
    this.#field = field === undefined ? undefined : pathOf(field);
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
    if (this.#grouping.percentiles) tally.values.push(value);
  }

  /** Buckets in time order; otherwise the largest first. */
  groups(): Group[] {
    const { bucketMs, percentiles = [] } = this.#grouping;
    const byBucket = (a: Tally, b: Tally) => (bucketMs ? Number(a.parts[0]) - Number(b.parts[0]) : 0);
    const byKey = (a: Tally, b: Tally) => (JSON.stringify(a.parts) < JSON.stringify(b.parts) ? -1 : 1);
    return this.#tallies
      .sort((a, b) => byBucket(a, b) || b.sum - a.sum || b.count - a.count || byKey(a, b))
      .map(({ parts, count, numbers, sum, min, max, values }) => ({
        key: Object.fromEntries(this.#names.map((name, index) => [name, parts[index]])),
        count,
        ...(numbers > 0 && { sum, min, max, avg: sum / numbers, ...percentilesOf(values, percentiles) }),
      }));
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
    const tally = { parts, count: 0, numbers: 0, sum: 0, min: Infinity, max: -Infinity, values: [] };
    this.#tallies.push(tally);
    return tally;
  }
}
