import { getOrCreate } from '../../common/collections.js';
import type { Kind } from '../../events/event.js';
import type { Tables } from '../tables/tables.js';
import { FORGOTTEN_TYPES, mergeFields } from '../tables/type-table.js';

export interface TypeSummary {
  type: string;
  kind: Kind;
  /** How many events are still stored. */
  count: number;
  /** The compressed size of the sealed events. */
  bytes: number;
  lastReceivedAt: number;
  fields: string[];
}

/** Every type that is stored or remembered, the most numerous first. */
export function inventory({ types, tail }: Tables): TypeSummary[] {
  const summaries = new Map<string, TypeSummary>();
  for (const { type, kind, count, bytes, lastReceivedAt, fields } of types.list()) {
    if (type === FORGOTTEN_TYPES) continue;
    summaries.set(`${kind} ${type}`, { type, kind, count, bytes, lastReceivedAt, fields: JSON.parse(fields) });
  }
  for (const row of tail.rows) {
    for (const { kind, type, data } of row.content.events) {
      const create = (): TypeSummary => ({ type, kind, count: 0, bytes: 0, lastReceivedAt: 0, fields: [] });
      const summary = getOrCreate(summaries, `${kind} ${type}`, create);
      summary.count++;
      summary.lastReceivedAt = row.receivedAt;
      const keys = Object.keys(data ?? {});
      if (keys.some((key) => !summary.fields.includes(key))) summary.fields = mergeFields(summary.fields, keys);
    }
  }
  return [...summaries.values()].sort((a, b) => b.count - a.count);
}
