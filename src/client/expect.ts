import { LIMITS } from '../common/limits.js';
import type { StepInput } from '../query/sequence/steps.js';
import type { ToolResult } from '../tools/catalog.js';

/** The arguments of `events_expect`, whose `timeoutMs` may here be of any length. */
export interface ExpectOptions {
  steps: StepInput[];
  by?: string;
  each?: boolean;
  afterId?: number;
  streamId?: string;
  startedAt?: number;
  /** Unix ms, ISO 8601, `today` or an age such as `5m`. */
  since?: number | string;
  mark?: string;
  includeImported?: boolean;
  timeoutMs?: number;
  maxBytes?: number;
}

export type ExpectResult = ToolResult<'events_expect'>;

const DEFAULT_TIMEOUT_MS = 10_000;

/** Calls `events_expect` again from the same starting point, until there is a verdict or `timeoutMs` is over. */
export async function expectUntilDecided(
  call: (args: object) => Promise<ExpectResult>,
  options: Partial<ExpectOptions>,
): Promise<ExpectResult> {
  const timeoutAt = performance.now() + (options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const leftMs = () => Math.max(0, Math.ceil(timeoutAt - performance.now()));
  // The first call returns at once, with a starting point to go on from if the connection breaks. With `each`, a later
  // call would check only the starts that are stored by then.
  for (let args = options, limitMs = options.each ? LIMITS.waitMs : 0; ; limitMs = LIMITS.waitMs) {
    const result = await call({ ...args, timeoutMs: Math.min(leftMs(), limitMs) });
    if (result.verdict !== 'pending' || leftMs() === 0) return result;
    const { afterId, streamId, startedAt } = result;
    // Neither "now" nor an age such as `5m` may move on between the calls.
    args = {
      ...options,
      afterId,
      streamId,
      since: options.since && startedAt,
      startedAt: options.afterId === undefined ? startedAt : options.startedAt,
    };
  }
}
