import { SerialQueue } from '../../common/async.js';
import { getOrCreate } from '../../common/collections.js';
import { CHANNEL_FIELDS } from '../../events/channels.js';
import type { Kind } from '../../events/event.js';
import { Census, type CensusEntry } from '../../query/census.js';
import type { ColumnKeys } from '../../query/columns.js';
import { compileFilter, type Selection, select } from '../../query/filter.js';
import { STATEFUL_KINDS } from '../../query/state.js';
import { CHAT_TYPE_FIELDS } from '../../query/text-fields.js';
import type { Tables } from '../tables/tables.js';
import type { Inventory } from './inventory.js';
import type { LogReader } from './log-reader.js';

/** A kind with more combinations than this is scanned for each question. */
const MAX_ENTRIES = 10_000;

/** All that the privacy rule, `get_state` and the totals of chat look at. */
const keysOf = (kind: Kind): ColumnKeys => ({
  envelope: ['kind', 'type', 'source', 'imported', ...(STATEFUL_KINDS.includes(kind) ? (['subject'] as const) : [])],
  fields: [...new Set([...CHANNEL_FIELDS, ...CHAT_TYPE_FIELDS])],
});

interface KeptCensus {
  /** Absent once it has outgrown its bound. */
  census: Census | undefined;
  throughId: number;
  /** The kind's count of removed chunks when it was begun. */
  removals: number;
}

function covers({ envelope, fields }: ColumnKeys, wanted: ColumnKeys, { parsed }: Selection): boolean {
  const isKept = ({ op }: Selection['parsed']['conditions'][number]) =>
    op === 'visible' || op === 'source' || (op === 'subject' && envelope.includes(op));
  return (
    parsed.mark === undefined &&
    !Number.isFinite(parsed.since) &&
    !Number.isFinite(parsed.before) &&
    parsed.conditions.every(isKept) &&
    wanted.envelope.every((key) => envelope.includes(key)) &&
    wanted.fields.every((key) => fields.includes(key))
  );
}

/**
 * A census of each kind, in memory. It is taken when first needed, goes on with the events that have come since, and is
 * begun again after any of the kind's events are removed.
 */
export class Censuses {
  readonly #tables: Tables;
  readonly #log: LogReader;
  readonly #inventory: Inventory;
  readonly #kept = new Map<Kind, KeptCensus>();
  readonly #updates = new SerialQueue();

  constructor(tables: Tables, log: LogReader, inventory: Inventory) {
    this.#tables = tables;
    this.#log = log;
    this.#inventory = inventory;
  }

  /** The selected events, told apart by `keys` and perhaps by more. */
  async of(selection: Selection, keys: ColumnKeys, signal?: AbortSignal): Promise<CensusEntry[]> {
    const admitted = this.#inventory.list().filter((type) => type.count > 0 && selection.admits(type));
    const entries: CensusEntry[][] = [];
    for (const kind of new Set(admitted.map((type) => type.kind))) {
      const kept = covers(keysOf(kind), keys, selection) && (await this.#updates.run(() => this.#update(kind)));
      if (kept) entries.push(kept.filter(({ latest }) => selection.matches(latest)));
      else {
        const [census, ofKind] = [new Census(keys), compileFilter({ ...selection.parsed, kinds: [kind] })];
        await this.#log.scanColumns(ofKind, { signal }, (block, rows) => census.add(block, rows));
        entries.push(census.entries);
      }
    }
    return entries.flat();
  }

  async #update(kind: Kind): Promise<CensusEntry[] | undefined> {
    const { chunks, tail } = this.#tables;
    const removals = chunks.removalsOf(kind);
    if (this.#kept.get(kind)?.removals !== removals) this.#kept.delete(kind);
    const kept = getOrCreate(this.#kept, kind, () => ({ census: new Census(keysOf(kind)), throughId: 0, removals }));
    const range = { afterId: kept.throughId, beforeId: tail.lastId + 1 };
    if (kept.census && kept.throughId < tail.lastId) {
      // Until the scan is complete, a failure must not leave half of it counted.
      this.#kept.delete(kind);
      await this.#log.scanColumns(select({ kinds: [kind] }), range, (block, rows) => {
        kept.census?.add(block, rows);
        if (kept.census && kept.census.size > MAX_ENTRIES) kept.census = undefined;
      });
      this.#kept.set(kind, { ...kept, throughId: range.beforeId - 1 });
    }
    return kept.census?.entries;
  }
}
