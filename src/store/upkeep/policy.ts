import { clamp, DAY_MS, KiB, MiB } from '../../common/limits.js';
import { type Room, roomFor } from '../../events/commit/room.js';
import type { Kind } from '../../events/event.js';

export interface RetentionLimits {
  maxAgeDays?: number;
  maxBytes?: number;
  maxCount?: number;
}

export type RetentionPolicy = RetentionLimits & {
  maxAgeDays: number;
  maxBytes: number;
  /** A kind's age replaces the overall one; its bytes and count apply as well as the overall ones. */
  kinds: Partial<Record<Kind, RetentionLimits>>;
  /** For trash, `trashMaxAgeDays` replaces `maxAgeDays`. */
  encounters: RetentionLimits & { trashMaxAgeDays?: number };
  captures: RetentionLimits;
};

/** Sizes that scale with the limits, so that a small store stays within them and is trimmed in small steps. */
export interface Sizing {
  segmentBytes: number;
  segmentEvents: number;
  segmentAgeMs: number;
  /** Unsealed bytes at which producers must wait. */
  backlogBytes: number;
  walBytes: number;
  /** The share of `maxBytes` left for sealed events, after reserving space for raw rows and the write-ahead log. */
  sealedBytes: number;
  room: Room;
}

const STEPS_PER_LIMIT = 8;
const LONGEST_UNSEALED_MS = 600_000;

export function sizingFor(policy: RetentionPolicy): Sizing {
  const all = [policy, ...Object.values(policy.kinds)];
  const step = (key: keyof RetentionLimits) =>
    Math.min(...all.map((limits) => limits[key] ?? Number.POSITIVE_INFINITY)) / STEPS_PER_LIMIT;
  const segmentBytes = clamp(Math.min(policy.maxBytes / 32, step('maxBytes')), 8 * KiB, 2 * MiB);
  const backlogBytes = 3 * segmentBytes;
  const walBytes = clamp(policy.maxBytes / 16, 32 * KiB, 16 * MiB);
  return {
    segmentBytes,
    segmentEvents: clamp(step('maxCount'), 1, Number.MAX_SAFE_INTEGER),
    segmentAgeMs: clamp(step('maxAgeDays') * DAY_MS, 0, LONGEST_UNSEALED_MS),
    backlogBytes,
    walBytes,
    sealedBytes: policy.maxBytes - backlogBytes - walBytes - 2 * segmentBytes,
    room: roomFor(policy.maxBytes, policy.encounters.maxBytes ?? Number.POSITIVE_INFINITY),
  };
}
