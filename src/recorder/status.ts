import type { ArchiveCategory } from '../events/commit/commit.js';
import type { CollectionSettings } from '../events/games/dalamud-collection.js';
import { redactQuotedInput } from '../events/privacy.js';
import type { TypeSummary } from '../store/read/inventory.js';
import type { SourceRecord } from '../store/tables/source-table.js';
import type { RetentionLimits, RetentionPolicy } from '../store/upkeep/policy.js';
import type { Dependencies } from './dependencies.js';
import type { Subscriptions } from './log/subscriptions.js';
import type { Collection } from './sources/collection.js';
import type { RunningConnectors } from './sources/connectors.js';
import type { ProducerConnections } from './sources/producers.js';

export interface SourceStatus {
  name: string;
  /** A connector's type, `push` or `import`. */
  via: string;
  /** Absent for a source that holds no connection. */
  connected?: boolean;
  /** The last contact with a connector that is down, or the first attempt if there has been none. */
  downSince?: number;
  /** When the last event was received, rather than its timestamp. */
  lastEventAt?: number;
  /** A running total, which retention does not lower. */
  stored: number;
  throttled?: number;
  rejected?: number;
  lastError?: string;
}

export interface DiskStatus {
  /** The files' real size, archives included. */
  bytes: number;
  /** The share of `bytes` that counts towards `maxBytes`. */
  eventBytes: number;
  maxBytes: number;
  maxAgeDays: number;
  maxCount?: number;
  kinds: Record<string, { count: number; bytes: number } & RetentionLimits>;
  encounters: { count: number; bytes: number } & RetentionPolicy['encounters'];
  captures: { count: number; bytes: number } & RetentionLimits;
  error?: string;
}

interface StatusInputs {
  /** The retention policy that the store was opened with. */
  policy: RetentionPolicy;
  connectors: RunningConnectors;
  subscriptions: Subscriptions;
  collection: Collection;
  connections: ProducerConnections;
}

export class Status {
  readonly #deps: Dependencies;
  readonly #inputs: StatusInputs;

  constructor(deps: Dependencies, inputs: StatusInputs) {
    this.#deps = deps;
    this.#inputs = inputs;
  }

  get collection(): CollectionSettings {
    return this.#inputs.collection.settings;
  }

  get maxCount(): number | undefined {
    return this.#inputs.policy.maxCount;
  }

  /** Why the store cannot seal or make room, if it cannot. */
  get failure(): string | undefined {
    return this.#deps.store.failure;
  }

  subscriptions(): ReturnType<Subscriptions['list']> {
    return this.#inputs.subscriptions.list();
  }

  /** How many times a source's totals were dropped, for its silence or to make room. */
  get forgottenSources(): number {
    return this.#deps.store.sources.forgotten;
  }

  /** Connectors first, then the other sources, most recently active first. */
  sources(): SourceStatus[] {
    return this.#describe(this.#deps.store.sources.list(), Number.POSITIVE_INFINITY);
  }

  /** The connectors that run on this node. */
  get connectors(): RunningConnectors['statuses'] {
    return this.#inputs.connectors.statuses;
  }

  /** The first few of `sources` that are not imports. */
  liveSources(count: number): SourceStatus[] {
    return this.#describe(this.#deps.store.sources.live(count), count).filter(({ via }) => via !== 'import');
  }

  #describe(listed: SourceRecord[], count: number): SourceStatus[] {
    const { connectors, connections } = this.#inputs;
    const records = new Map(listed.map((record) => [record.name, record]));
    const running = new Map(connectors.statuses.map((status) => [status.name, status]));
    const connected = new Set(connections.sources);
    return [...new Set([...running.keys(), ...connected, ...records.keys()])].slice(0, count).map((name) => {
      const [record, connector] = [records.get(name) ?? this.#deps.store.sources.get(name), running.get(name)];
      const problem = record?.lastProblem && redactQuotedInput(this.#deps.log.hidden, record.lastProblem);
      return {
        name,
        via: connector?.type ?? (record?.stored && !record.live ? 'import' : 'push'),
        connected: connector?.connected ?? (connected.has(name) || undefined),
        downSince: connector?.downSince,
        lastEventAt: record?.lastReceivedAt,
        stored: record?.stored ?? 0,
        throttled: record?.throttled || undefined,
        rejected: record?.rejected || undefined,
        lastError: connector?.lastError ?? problem ?? undefined,
      };
    });
  }

  /** `types` are those visible to the caller, so that hidden events are not counted. */
  disk(types: TypeSummary[]): DiskStatus {
    const { store } = this.#deps;
    const { policy } = this.#inputs;
    const archives = (category: ArchiveCategory) => {
      const { count, diskBytes } = this.#deps.archives.usage(category);
      return { count, bytes: diskBytes, ...policy[category] };
    };
    const [encounters, captures] = [archives('encounters'), archives('captures')];
    const kinds: DiskStatus['kinds'] = {};
    for (const { kind, count, bytes } of types) {
      const total = kinds[kind] ?? { count: 0, bytes: 0, ...policy.kinds[kind] };
      kinds[kind] = { ...total, count: total.count + count, bytes: total.bytes + bytes };
    }
    const bytes = store.fileBytes;
    const { maxBytes, maxAgeDays, maxCount } = policy;
    const eventBytes = bytes - encounters.bytes - captures.bytes;
    return { bytes, eventBytes, maxBytes, maxAgeDays, maxCount, kinds, encounters, captures, error: store.failure };
  }
}
