import { Subject } from 'rxjs';
import { groupBy, sumOf } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type ArchiveCategory, JOURNAL_POSITION, PRODUCER_MEMORY_MS, PRODUCERS } from '../../events/commit/commit.js';
import { KINDS, type Kind } from '../../events/event.js';
import { type Aged, ARCHIVE_CATEGORIES, type ArchiveRecord, type Removable } from '../tables/archive-table.js';
import type { Tables } from '../tables/tables.js';
import { rowBytesOf } from '../tables/type-table.js';
import { evictionOrder } from './eviction-order.js';
import type { RetentionLimits, RetentionPolicy, Sizing } from './policy.js';

interface KindUsage {
  kind: Kind;
  count: number;
  bytes: number;
  /** With the rows of its types. */
  diskBytes: number;
}

/** An archive that is to be removed, and why. */
interface Surplus {
  id: string;
  diskBytes: number;
  limit: keyof RetentionPolicy['encounters'];
}

/** An archive that was removed to make room, and the setting that it was over. */
export interface EvictedArchive {
  record: ArchiveRecord;
  setting: string;
}

interface Eviction {
  kind: Kind;
  limit: keyof RetentionLimits;
  setting: string;
}

/** Above this fraction of the size limit, an import is stopped if its own events would be the next removed. */
const NEARLY_FULL = 0.9;
const ARCHIVES_PER_STEP = 64;
/**
 * What retention cannot remove, such as open fights or the tables of names, has bounds of its own. While those are too
 * loose for a limit, it counts for no more than this share of the limit, so that it cannot evict everything else.
 */
const MAX_FIXED_SHARE = 0.5;

const exceeds = (amount: number, limit: number | undefined) => limit !== undefined && amount > limit;

const excessOf = (fixed: number, limit = Number.POSITIVE_INFINITY) => Math.max(0, fixed - limit * MAX_FIXED_SHARE);

function exceededLimit(
  limits: RetentionLimits,
  usage: { ageMs?: number; count: number; bytes: number },
): keyof RetentionLimits | undefined {
  if (exceeds((usage.ageMs ?? 0) / DAY_MS, limits.maxAgeDays)) return 'maxAgeDays';
  if (exceeds(usage.count, limits.maxCount)) return 'maxCount';
  return exceeds(usage.bytes, limits.maxBytes) ? 'maxBytes' : undefined;
}

function largest(usage: KindUsage[], measure: 'count' | 'diskBytes'): KindUsage | undefined {
  return usage.toSorted((a, b) => b[measure] - a[measure])[0];
}

/** Finds the data that exceeds the retention limits, and removes it in small steps. */
export class Retention {
  /** The setting that last removed something of each kind. */
  readonly lastCause = new Map<Kind, string>();
  readonly evictions = new Subject<EvictedArchive>();
  readonly #tables: Tables;
  readonly #policy: RetentionPolicy;
  readonly #sizing: Sizing;
  /** The archives chosen to make room that are not removed yet. Choosing reads them all, so it is not done for each step. */
  readonly #surplus = new Map<ArchiveCategory, Surplus[]>();

  constructor(tables: Tables, policy: RetentionPolicy, sizing: Sizing) {
    this.#tables = tables;
    this.#policy = policy;
    this.#sizing = sizing;
  }

  /** Brings the tables of sources and gaps within their room. */
  trimNames(): void {
    const { sources, gaps, transact } = this.#tables;
    if (!sources.mayHaveGrown && !gaps.mayHaveGrown) return;
    transact(() => {
      sources.trim(this.#sizing.room.tableBytes);
      gaps.trim(this.#sizing.room.tableBytes);
    });
  }

  /** Returns false once everything is within its limits. */
  removeNext(): boolean {
    return (
      ARCHIVE_CATEGORIES.some((category) => this.#removeArchives(category)) ||
      this.#forgetTypes() ||
      this.#removeSegment()
    );
  }

  forgetIdleNames(): void {
    const now = this.#tables.clock.trustedNow();
    const oldestKeptDays = Math.max(...KINDS.map((kind) => this.#limitsOf(kind).maxAgeDays));
    const { state, sources, transact } = this.#tables;
    transact(() => {
      if (!this.#isNode) state.forget(PRODUCERS, now - PRODUCER_MEMORY_MS);
      sources.forget(now - Math.max(oldestKeptDays * DAY_MS, PRODUCER_MEMORY_MS));
    });
  }

  /** Counts sealed events only. */
  usageByKind(): KindUsage[] {
    return [...groupBy(this.#tables.types.list(), ({ kind }) => kind)]
      .map(([kind, types]) => ({
        kind,
        count: sumOf(types, (t) => t.count),
        bytes: sumOf(types, (t) => t.bytes),
        diskBytes: sumOf(types, (t) => t.bytes + rowBytesOf(t)),
      }))
      .filter(({ count }) => count > 0);
  }

  /** If the store is nearly full and the next removal would take events after `afterId`, the kind of those events. */
  kindAboutToLose(afterId: number): Kind | undefined {
    // Raw rows are sealed even if the import stops now, and may hardly compress.
    const bytes = this.#sealedBytes() + this.#tables.tail.bytes / 2;
    if (bytes < this.#sizing.sealedBytes * NEARLY_FULL) return undefined;
    const kind = largest(this.usageByKind(), 'diskBytes')?.kind;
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

  /** The nodes of a cluster must change apply's state at the same journal entry, so their retention leaves it alone. */
  get #isNode(): boolean {
    return this.#tables.state.get(JOURNAL_POSITION, '') !== undefined;
  }

  #sealedBytes(): number {
    const { space } = this.#tables;
    return space.logBytes - excessOf(space.measured().nameBytes, this.#sizing.sealedBytes);
  }

  #forgetTypes(): boolean {
    const { types, transact } = this.#tables;
    const surplus = types.surplus(this.#sizing.room.tableBytes);
    if (surplus.length === 0) return false;
    transact(() => {
      for (const type of surplus) types.forget(type);
    });
    return true;
  }

  #removeArchives(category: ArchiveCategory): boolean {
    const { archives, bodies, state, tail, transact } = this.#tables;
    let surplus = this.#surplus.get(category) ?? [];
    if (surplus.length === 0) surplus = this.#expired(category);
    if (surplus.length === 0) surplus = this.#overLimits(category);
    if (surplus.length === 0) return false;
    let freedBytes = 0;
    const step = surplus.slice(0, ARCHIVES_PER_STEP).filter(({ diskBytes }) => {
      const hasTime = freedBytes < this.#sizing.segmentBytes;
      freedBytes += diskBytes;
      return hasTime;
    });
    this.#surplus.set(category, surplus.slice(step.length));
    // One may have been pinned, or have resumed, since it was chosen.
    const toRemove = step.flatMap(({ id, limit }) => {
      const record = archives.get(id);
      return record && !record.open && !record.pinned ? [{ id, limit, record }] : [];
    });
    bodies.markDamaged(toRemove.flatMap(({ id }) => archives.chunks(id)).map(({ bodyId }) => bodyId));
    transact(() => {
      for (const { id } of toRemove) archives.remove(id);
      // An id stays taken while a raw row may list events under it.
      if (step.length === surplus.length && !this.#isNode) state.forgetFightIds(tail.rows[0]?.receivedAt ?? Infinity);
    });
    for (const { limit, record } of toRemove) {
      if (limit === 'maxCount' || limit === 'maxBytes')
        this.evictions.next({ record, setting: `retention.${category}.${limit}` });
    }
    return true;
  }

  #expired(category: ArchiveCategory): Surplus[] {
    const { archives, clock } = this.#tables;
    const limits: RetentionPolicy['encounters'] = this.#policy[category];
    const olderThan = (limit: Surplus['limit'], oldest: Aged[]) =>
      oldest
        .filter(({ updatedAt }) => exceeds(clock.ageMsOf(updatedAt) / DAY_MS, limits[limit]))
        .map((archive) => ({ ...archive, limit }));
    if (category === 'captures') return olderThan('maxAgeDays', archives.oldestCaptures(ARCHIVES_PER_STEP));
    return [
      ...olderThan('trashMaxAgeDays', archives.oldestFights(1, ARCHIVES_PER_STEP)),
      ...olderThan('maxAgeDays', archives.oldestFights(0, ARCHIVES_PER_STEP)),
      ...olderThan('maxAgeDays', archives.oldestFights(null, ARCHIVES_PER_STEP)),
    ];
  }

  /** The archives that must go for the rest to be within the count or, once that is met, the bytes. */
  #overLimits(category: ArchiveCategory): Surplus[] {
    const { archives, space } = this.#tables;
    const { maxCount, maxBytes } = this.#policy[category];
    const { count, diskBytes } = space.usage(category);
    const { scale, splitterBytes } = space.measured();
    const left = {
      count: count - excessOf(archives.estimate(category).open, maxCount),
      bytes: diskBytes - (category === 'encounters' ? excessOf(splitterBytes, maxBytes) : 0),
    };
    const limit = exceededLimit({ maxCount, maxBytes }, left);
    if (!limit) return [];
    const sizeOf = (archive: Removable) => (limit === 'maxCount' ? 1 : archive.diskBytes * (scale.get(category) ?? 1));
    let excess = limit === 'maxCount' ? left.count - (maxCount ?? 0) : left.bytes - (maxBytes ?? 0);
    const surplus: Surplus[] = [];
    for (const archive of evictionOrder(archives.removable(category), sizeOf)) {
      if (excess <= 0) break;
      excess -= sizeOf(archive);
      surplus.push({ ...archive, limit });
    }
    return surplus;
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
    const kind = limit && largest(usage, limit === 'maxCount' ? 'count' : 'diskBytes')?.kind;
    return limit && kind && { kind, limit, setting: `retention.${limit}` };
  }
}
