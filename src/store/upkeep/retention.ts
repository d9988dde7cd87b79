import { groupBy, sumOf } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type ArchiveCategory, JOURNAL_POSITION, PRODUCER_MEMORY_MS, PRODUCERS } from '../../events/commit/commit.js';
import { KINDS, type Kind } from '../../events/event.js';
import type { Tables } from '../tables/tables.js';
import type { RetentionLimits, RetentionPolicy, Sizing } from './policy.js';

interface KindUsage {
  kind: Kind;
  count: number;
  bytes: number;
}

interface Victim {
  kind: Kind;
  limit: keyof RetentionLimits;
  setting: string;
}

const CATEGORIES: ArchiveCategory[] = ['encounters', 'captures'];
/** How full the store may be before an import that would next evict its own events is stopped. */
const NEARLY_FULL = 0.9;

const ARCHIVES_A_STEP = 64;

const exceeds = (amount: number, limit: number | undefined) => limit !== undefined && amount > limit;

/** Names the limit that is passed, if one is. */
function passedLimit(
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

/** Decides what must go, and removes it one small step at a time. */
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
  removeOne(): boolean {
    return CATEGORIES.some((category) => this.#removeArchives(category)) || this.#removeSegment();
  }

  forgetIdleNames(): void {
    const now = this.#tables.clock.believedNow();
    const oldestKeptDays = Math.max(...KINDS.map((kind) => this.#limitsOf(kind).maxAgeDays));
    // The nodes of a cluster must all forget at the same point of the journal, so there a commit says when.
    if (!this.#tables.state.get(JOURNAL_POSITION, '')) this.#tables.state.forget(PRODUCERS, now - PRODUCER_MEMORY_MS);
    this.#tables.sources.forget(now - Math.max(oldestKeptDays * DAY_MS, PRODUCER_MEMORY_MS));
  }

  /** Of sealed events. */
  usageByKind(): KindUsage[] {
    return [...groupBy(this.#tables.types.list(), ({ kind }) => kind)]
      .map(([kind, types]) => ({ kind, count: sumOf(types, (t) => t.count), bytes: sumOf(types, (t) => t.bytes) }))
      .filter(({ count }) => count > 0);
  }

  /** The kind whose events after `afterId` are next to go for want of room, if that is close. */
  threatened(afterId: number): Kind | undefined {
    if (this.#sealedBytes() < this.#sizing.sealedBytes * NEARLY_FULL) return undefined;
    const kind = largest(this.usageByKind(), 'bytes')?.kind;
    return kind && this.#tables.chunks.oldestOf(kind).some(({ lastId }) => lastId > afterId) ? kind : undefined;
  }

  /** The setting that one archive has passed all by itself, if it has. */
  outgrownBy(archiveId: string): string | undefined {
    const { category, bytes = 0 } = this.#tables.archives.get(archiveId) ?? {};
    return category && exceeds(bytes, this.#policy[category].maxBytes) ? `retention.${category}.maxBytes` : undefined;
  }

  #limitsOf(kind: Kind): RetentionLimits & { maxAgeDays: number } {
    const own = this.#policy.kinds[kind];
    return { ...own, maxAgeDays: own?.maxAgeDays ?? this.#policy.maxAgeDays };
  }

  /** Real pages, indexes and slack included, less what has its own limit or its own reserve. */
  #sealedBytes(): number {
    const { disk, tail, archives } = this.#tables;
    return disk.usedBytes - tail.diskBytes - sumOf(CATEGORIES, (category) => archives.usage(category).diskBytes);
  }

  /** Several small ones in a step, because each step adds up all that are left. */
  #removeArchives(category: ArchiveCategory): boolean {
    const { archives, bodies, clock, transact } = this.#tables;
    const { count, diskBytes } = archives.usage(category);
    const doomed: string[] = [];
    let freedBytes = 0;
    for (const oldest of archives.oldestRemovable(category, ARCHIVES_A_STEP)) {
      const left = {
        ageMs: clock.ageMsOf(oldest.updatedAt),
        count: count - doomed.length,
        bytes: diskBytes - freedBytes,
      };
      const limit = passedLimit(this.#policy[category], left);
      if (!limit || freedBytes >= this.#sizing.segmentBytes) break;
      doomed.push(oldest.id);
      freedBytes += oldest.diskBytes;
      this.lastCause.set(category, `retention.${category}.${limit}`);
    }
    if (doomed.length === 0) return false;
    bodies.spareDamaged(doomed.flatMap((id) => archives.parts(id)).map(({ bodyId }) => bodyId));
    transact(() => {
      for (const id of doomed) archives.remove(id);
    });
    return true;
  }

  #removeSegment(): boolean {
    const victim = this.#findVictim();
    if (!victim) return false;
    const { bodies, chunks, gaps, transact } = this.#tables;
    const oldest = chunks.oldestOf(victim.kind);
    const takesGaps = this.#takesGapsAlong(victim);
    bodies.spareDamaged(oldest.map(({ bodyId }) => bodyId));
    transact(() => {
      for (const chunk of oldest) chunks.remove(chunk);
      if (takesGaps) gaps.removeThrough(oldest[0]?.segment ?? 0);
    });
    this.lastCause.set(victim.kind, victim.setting);
    return oldest.length > 0;
  }

  /** A gap outlives its own event for as long as a reader of a longer-kept kind can still pass it. */
  #takesGapsAlong({ kind, limit }: Victim): boolean {
    if (limit !== 'maxAgeDays') return kind === 'recorder';
    const { maxAgeDays } = this.#limitsOf(kind);
    return this.usageByKind().every((other) => this.#limitsOf(other.kind).maxAgeDays <= maxAgeDays);
  }

  #findVictim(): Victim | undefined {
    const usage = this.usageByKind();
    for (const { kind, count, bytes } of usage) {
      const [oldest] = this.#tables.chunks.oldestOf(kind);
      const ageMs = oldest && this.#tables.clock.ageMsOf(oldest.receivedAt);
      const limit = passedLimit(this.#limitsOf(kind), { ageMs, count, bytes });
      const scope = limit && this.#policy.kinds[kind]?.[limit] !== undefined ? `kinds.${kind}.` : '';
      if (limit) return { kind, limit, setting: `retention.${scope}${limit}` };
    }
    const limit = passedLimit(
      { maxCount: this.#policy.maxCount, maxBytes: this.#sizing.sealedBytes },
      { count: sumOf(usage, ({ count }) => count), bytes: this.#sealedBytes() },
    );
    // The kind that holds most pays, so that a flood of one kind does not evict the others.
    const kind = limit && largest(usage, limit === 'maxCount' ? 'count' : 'bytes')?.kind;
    return limit && kind && { kind, limit, setting: `retention.${limit}` };
  }
}
