export const KiB = 1024;
export const MiB = 1024 * KiB;
export const DAY_MS = 86_400_000;

/** The nearest whole number within the bounds, rounding down. */
export const clamp = (value: number, min: number, max: number) => Math.floor(Math.min(max, Math.max(min, value)));

export const LIMITS = {
  eventBytes: 256 * KiB,
  eventDepth: 32,
  /** The longest type, source, producer or subscription name, in characters. */
  nameLength: 256,
  /** After decompression. */
  requestBytes: 16 * MiB,
  /** A batch with more is refused whole, because listing the bad events would take longer than storing the batch. */
  badEventsPerBatch: 50_000,
  lineBytes: MiB,
  /** Not counting the built-in types. */
  types: 10_000,
  parkedWaits: 10_000,
  /** The undecided starts, or the states, that one `events_expect` may hold. */
  partialMatches: 100_000,
  subscriptions: 1000,
  /** MCP clients give up on a call after 60 s. */
  waitMs: 50_000,
  resultBytes: MiB,
  /** Of each type, in `recorder_status`. */
  listedFields: 40,
  sqlMs: 30_000,
  /** Of the engine's whole process. */
  sqlBytes: 1e9,
  /** What `afterlog sql` prints. */
  sqlOutputBytes: 64 * MiB,
} as const;
