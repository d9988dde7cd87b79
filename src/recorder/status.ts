import type { CollectionSettings } from '../events/collection.js';
import type { ArchiveCategory } from '../events/commit.js';
import type { Limits, RetentionPolicy } from '../store/policy.js';
import type { Store } from '../store/store.js';
import type { Collection } from './collection.js';
import type { RunningConnectors } from './running-connectors.js';
import type { Subscriptions } from './subscriptions.js';

export interface SourceStatus {
  name: string;
  /** A connector's type, `push` or `import`. */
  via: string;
  /** Absent for a source that holds no connection. */
  connected?: boolean;
  /** Receipt time. */
  lastEventAt?: number;
  stored: number;
  throttled?: number;
  rejected?: number;
  lastError?: string;
}

export interface DiskStatus {
  /** The files' real size, archives included. */
  bytes: number;
  /** The part of that which `maxBytes` limits. */
  eventBytes: number;
  maxBytes: number;
  maxAgeDays: number;
  maxCount?: number;
  kinds: Record<string, { count: number; bytes: number } & Limits>;
  encounters: { count: number; bytes: number } & Limits;
  captures: { count: number; bytes: number } & Limits;
  error?: string;
}

interface Subjects {
  store: Store;
  policy: RetentionPolicy;
  connectors: RunningConnectors;
  subscriptions: Subscriptions;
  collection: Collection;
}

/** How the recorder is doing. */
export class Status {
  readonly #subjects: Subjects;
  /** Open connections of producers, by source. */
  readonly #connections = new Map<string, number>();

  constructor(subjects: Subjects) {
    this.#subjects = subjects;
  }

  get collection(): CollectionSettings {
    return this.#subjects.collection.settings;
  }

  /** Why the store cannot seal or make room, if it cannot. */
  get failure(): string | undefined {
    return this.#subjects.store.failure;
  }

  subscriptions(): ReturnType<Subscriptions['list']> {
    return this.#subjects.subscriptions.list();
  }

  /** Shows a source as connected until the result is called. */
  noteConnection(source: string): () => void {
    const change = (step: number) => {
      const count = (this.#connections.get(source) ?? 0) + step;
      if (count > 0) this.#connections.set(source, count);
      else this.#connections.delete(source);
    };
    change(1);
    return () => change(-1);
  }

  /** Connectors first, then the most recently heard. */
  sources(): SourceStatus[] {
    const { store, connectors } = this.#subjects;
    const records = new Map(store.sources.list().map((record) => [record.name, record]));
    const running = new Map(connectors.statuses.map((status) => [status.name, status]));
    return [...new Set([...running.keys(), ...this.#connections.keys(), ...records.keys()])].map((name) => {
      const [record, connector] = [records.get(name), running.get(name)];
      return {
        name,
        via: connector?.type ?? (record?.stored && !record.live ? 'import' : 'push'),
        connected: connector?.connected ?? (this.#connections.has(name) || undefined),
        lastEventAt: record?.lastReceivedAt,
        stored: record?.stored ?? 0,
        throttled: record?.throttled || undefined,
        rejected: record?.rejected || undefined,
        lastError: connector?.lastError ?? record?.lastProblem ?? undefined,
      };
    });
  }

  disk(): DiskStatus {
    const { store, policy } = this.#subjects;
    const archives = (category: ArchiveCategory) => {
      const { count, diskBytes } = store.archives.usage(category);
      return { count, bytes: diskBytes, ...policy[category] };
    };
    const [encounters, captures] = [archives('encounters'), archives('captures')];
    const kinds: DiskStatus['kinds'] = {};
    for (const { kind, count, bytes } of store.types()) {
      const total = kinds[kind] ?? { count: 0, bytes: 0, ...policy.kinds[kind] };
      kinds[kind] = { ...total, count: total.count + count, bytes: total.bytes + bytes };
    }
    const bytes = store.fileBytes;
    const { maxBytes, maxAgeDays, maxCount } = policy;
    const eventBytes = bytes - encounters.bytes - captures.bytes;
    return { bytes, eventBytes, maxBytes, maxAgeDays, maxCount, kinds, encounters, captures, error: store.failure };
  }
}
