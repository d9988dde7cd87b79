import { groupBy, sumOf } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type ArchiveCategory, JOURNAL_POSITION, PRODUCER_MEMORY_MS, PRODUCERS } from '../../events/commit/commit.js';
import { KINDS, type Kind } from '../../events/event.js';
import { ARCHIVE_CATEGORIES } from '../tables/archive-table.js';
import type { Tables } from '../tables/tables.js';
import type { RetentionLimits, RetentionPolicy, Sizing } from './policy.js';

interface KindUsage {
  kind: Kind;
  count: number;
  bytes: number;
}

interface Eviction {
  kind: Kind;
  limit: keyof RetentionLimits;
  setting: string;
}

/** Above this fraction of the size limit, an import is stopped if its own events would be the next removed. */
const NEARLY_FULL = 0.9;
const ARCHIVES_PER_STEP = 64;

const exceeds = (amount: number, limit: number | undefined) => limit !== undefined && amount > limit;

function exceededLimit(
  limits: RetentionLimits,
  usage: { ageMs?: number; count: number; bytes: number },
): keyof RetentionLimits | undefined {
  if (exceeds((usage.ageMs ?? 0) / DAY_MS, limits.maxAgeDays)) return 'maxAgeDays';
  if (exceeds(usage.count, limits.maxCount)) return 'maxCount';
  return exceeds(usage.bytes, limits.maxBytes) ? 'maxBytes' : undefined;
}

function largest(usage: KindUsage[], measure: 'count' | 'bytes'): KindUsage | undefined {
  return usage.toSorted((a, b) => b[measure] - a[measure])[0];
}

/** Finds the data that exceeds the retention limits, and removes it in small steps. */
export class Retention {
  /** The setting that last removed something of each kind or category. */
  readonly lastCause = new Map<Kind | ArchiveCategory, string>();
  readonly #tables: Tables;
  readonly #policy: RetentionPolicy;
  readonly #sizing: Sizing;

  constructor(tables: Tables, policy: RetentionPolicy, sizing: Sizing) {
    this.#tables = tables;
    this.#policy = policy;
    this.#sizing = sizing;
  }

  /** Returns false once everything is within its limits. */
  removeNext(): boolean {
    return ARCHIVE_CATEGORIES.some((category) => this.#removeArchives(category)) || this.#removeSegment();
  }

  forgetIdleNames(): void {
    const now = this.#tables.clock.trustedNow();
    const oldestKeptDays = Math.max(...KINDS.map((kind) => this.#limitsOf(kind).maxAgeDays));
    // Cluster nodes must forget producers at the same journal entry, so they use `Commit.forget` instead.
    if (!this.#tables.state.get(JOURNAL_POSITION, '')) this.#tables.state.forget(PRODUCERS, now - PRODUCER_MEMORY_MS);
    this.#tables.sources.forget(now - Math.max(oldestKeptDays * DAY_MS, PRODUCER_MEMORY_MS));
  }

  /** Counts sealed events only. */
  usageByKind(): KindUsage[] {
    return [...groupBy(this.#tables.types.list(), ({ kind }) => kind)]
      .map(([kind, types]) => ({ kind, count: sumOf(types, (t) => t.count), bytes: sumOf(types, (t) => t.bytes) }))
      .filter(({ count }) => count > 0);
  }

  /** If the store is nearly full and the next removal would take events after `afterId`, the kind of those events. */
  threatened(afterId: number): Kind | undefined {
    if (this.#sealedBytes() < this.#sizing.sealedBytes * NEARLY_FULL) return undefined;
    const kind = largest(this.usageByKind(), 'bytes')?.kind;
    return kind && this.#tables.chunks.oldestOf(kind).some(({ lastId }) => lastId > afterId) ? kind : undefined;
  }

  /** The name of the size setting that this archive exceeds on its own, if any. */
  outgrownBy(archiveId: string): string | undefined {
    const { category, bytes = 0 } = this.#tables.archives.get(archiveId) ?? {};
    return category && exceeds(bytes, this.#policy[category].maxBytes) ? `retention.${category}.maxBytes` : undefined;
  }

  #limitsOf(kind: Kind): RetentionLimits & { maxAgeDays: number } {
    const own = this.#policy.kinds[kind];
    return { ...own, maxAgeDays: own?.maxAgeDays ?? this.#policy.maxAgeDays };
  }

  /** The pages in use, including indexes and slack, less raw rows and archives, which are limited separately. */
  #sealedBytes(): number {
    const { disk, tail, archives } = this.#tables;
    return (
      disk.usedBytes - tail.diskBytes - sumOf(ARCHIVE_CATEGORIES, (category) => archives.usage(category).diskBytes)
    );
  }

  /** Removes several small archives in one step, because each step has to total the usage of all archives. */
  #removeArchives(category: ArchiveCategory): boolean {
    const { archives, bodies, clock, transact } = this.#tables;
    const { count, diskBytes } = archives.usage(category);
    const toRemove: string[] = [];
    let freedBytes = 0;
    for (const oldest of archives.oldestRemovable(category, ARCHIVES_PER_STEP)) {
      const left = {
        ageMs: clock.ageMsOf(oldest.updatedAt),
        count: count - toRemove.length,
        bytes: diskBytes - freedBytes,
      };
      const limit = exceededLimit(this.#policy[category], left);
      if (!limit || freedBytes >= this.#sizing.segmentBytes) break;
      toRemove.push(oldest.id);
      freedBytes += oldest.diskBytes;
      this.lastCause.set(category, `retention.${category}.${limit}`);
    }
    if (toRemove.length === 0) return false;
    bodies.markDamaged(toRemove.flatMap((id) => archives.chunks(id)).map(({ bodyId }) => bodyId));
    transact(() => {
      for (const id of toRemove) archives.remove(id);
    });
    return true;
  }

  #removeSegment(): boolean {
    const eviction = this.#nextEviction();
    if (!eviction) return false;
    const { bodies, chunks, gaps, transact } = this.#tables;
    const oldest = chunks.oldestOf(eviction.kind);
    const removesGaps = this.#shouldRemoveGaps(eviction);
    bodies.markDamaged(oldest.map(({ bodyId }) => bodyId));
    transact(() => {
      for (const chunk of oldest) chunks.remove(chunk);
      if (removesGaps) gaps.removeThrough(oldest[0]?.segment ?? 0);
    });
    this.lastCause.set(eviction.kind, eviction.setting);
    return oldest.length > 0;
  }

  /** A gap's record is kept after its event expires, while any kind with a longer age limit still has events. */
  #shouldRemoveGaps({ kind, limit }: Eviction): boolean {
    if (limit !== 'maxAgeDays') return kind === 'recorder';
    const { maxAgeDays } = this.#limitsOf(kind);
    return this.usageByKind().every((other) => this.#limitsOf(other.kind).maxAgeDays <= maxAgeDays);
  }

  #nextEviction(): Eviction | undefined {
    const usage = this.usageByKind();
    for (const { kind, count, bytes } of usage) {
      const [oldest] = this.#tables.chunks.oldestOf(kind);
      const ageMs = oldest && this.#tables.clock.ageMsOf(oldest.receivedAt);
      const limit = exceededLimit(this.#limitsOf(kind), { ageMs, count, bytes });
      const scope = limit && this.#policy.kinds[kind]?.[limit] !== undefined ? `kinds.${kind}.` : '';
      if (limit) return { kind, limit, setting: `retention.${scope}${limit}` };
    }
    const limit = exceededLimit(
      { maxCount: this.#policy.maxCount, maxBytes: this.#sizing.sealedBytes },
      { count: sumOf(usage, ({ count }) => count), bytes: this.#sealedBytes() },
    );
    // Trim the largest kind, so that a flood of one kind does not evict the others.
    const kind = limit && largest(usage, limit === 'maxCount' ? 'count' : 'bytes')?.kind;
    return limit && kind && { kind, limit, setting: `retention.${limit}` };
  }
}
