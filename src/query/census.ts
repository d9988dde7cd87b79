import { getOrCreate } from '../common/collections.js';
import type { RecordedEvent } from '../events/event.js';
import { type ColumnKeys, type Columns, columnsAt, partialEvent, type Rows } from './columns.js';
import { groupRows } from './rows.js';
import { isLater } from './state.js';

/** The events that have the same values at some keys. */
export interface CensusEntry {
  /** Those values, with the id and time of the latest such event. */
  latest: RecordedEvent;
  count: number;
}

/** Counts events, and finds the latest, for each combination of the values at some keys. */
export class Census {
  readonly #keys: ColumnKeys;
  readonly #entries = new Map<string, CensusEntry>();

  constructor(keys: ColumnKeys) {
    this.#keys = keys;
  }

  get size(): number {
    return this.#entries.size;
  }

  get entries(): CensusEntry[] {
    return [...this.#entries.values()];
  }

  add(block: Columns, rows: Rows): void {
    const { groupOf, firstRows } = groupRows(columnsAt(block, this.#keys), rows);
    const [{ ids, timestamps }, latestRows, counts] = [block, [...firstRows], new Uint32Array(firstRows.length)];
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      const group = groupOf?.[index] ?? 0;
      counts[group] = (counts[group] ?? 0) + 1;
      if ((timestamps[row] ?? 0) >= (timestamps[latestRows[group] ?? 0] ?? 0)) latestRows[group] = row;
    }
    for (const [group, row] of latestRows.entries()) {
      const latest = partialEvent(block, this.#keys, row);
      const known = getOrCreate(this.#entries, JSON.stringify(latest), () => ({ latest, count: 0 }));
      Object.assign(latest, { id: ids[row], timestamp: timestamps[row] });
      known.count += counts[group] ?? 0;
      if (isLater(latest, known.latest)) known.latest = latest;
    }
  }
}
