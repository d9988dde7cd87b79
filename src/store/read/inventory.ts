import { getOrCreate, groupBy } from '../../common/collections.js';
import type { Kind } from '../../events/event.js';
import { refsOf, sharesOf } from '../codec/chunk-writer.js';
import type { Tables } from '../tables/tables.js';
import type { RawRow } from '../tables/tail.js';
import { FORGOTTEN_TYPES, mergeFields, type TypeRecord } from '../tables/type-table.js';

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

/** The totals of the sealed types, to which each raw row is added once. */
export class Inventory {
  readonly #tables: Tables;
  readonly #summaries = new Map<string, TypeSummary>();
  #sealed: readonly TypeRecord[] | undefined;
  #countedThroughId = 0;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  /** Every type that is stored or remembered, the most numerous first. */
  list(): TypeSummary[] {
    const { types, tail } = this.#tables;
    if (this.#sealed !== types.list()) this.#restart(types.list());
    for (const row of tail.rows.slice(tail.placeAfter(this.#countedThroughId))) this.#add(row);
    return [...this.#summaries.values()].sort((a, b) => b.count - a.count);
  }

  #restart(sealed: readonly TypeRecord[]): void {
    this.#sealed = sealed;
    this.#countedThroughId = 0;
    this.#summaries.clear();
    for (const { type, kind, count, bytes, lastReceivedAt, fields } of sealed) {
      if (type === FORGOTTEN_TYPES) continue;
      this.#summaries.set(`${kind} ${type}`, { type, kind, count, bytes, lastReceivedAt, fields: JSON.parse(fields) });
    }
  }

  #add({ block, lastId, receivedAt }: RawRow): void {
    this.#countedThroughId = lastId;
    for (const [kind, events] of groupBy(refsOf(block), (event) => event.kind)) {
      for (const { type, count, fields } of sharesOf(events)) {
        const create = (): TypeSummary => ({ type, kind, count: 0, bytes: 0, lastReceivedAt: 0, fields: [] });
        const known = getOrCreate(this.#summaries, `${kind} ${type}`, create);
        // A new object, because a caller may still be using the old one.
        const added = {
          count: known.count + count,
          lastReceivedAt: receivedAt,
          fields: mergeFields(known.fields, fields),
        };
        this.#summaries.set(`${kind} ${type}`, { ...known, ...added });
      }
    }
  }
}
