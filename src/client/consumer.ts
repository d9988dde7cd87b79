import { codeOf } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { RecordedEvent } from '../events/event.js';
import type { Filter } from '../query/filter.js';
import { Connection } from './connection.js';
import { type ExpectOptions, type ExpectResult, expectUntilDecided } from './expect.js';

export interface FollowOptions extends Omit<Filter, 'since' | 'before'> {
  /** Unix ms, ISO 8601, `today` or an age such as `5m`. */
  since?: number | string;
  before?: number | string;
  /** By default, from now. */
  afterId?: number;
  streamId?: string;
  /** A page is acknowledged when the next one is asked for. */
  subscription?: string;
  count?: number;
  /** Ends the loop. */
  signal?: AbortSignal;
}

export interface EventPage {
  streamId: string;
  lastId: number;
  hasMore: boolean;
  historyLost: boolean;
  gaps?: { id: number; timestamp: number; source: string; reason?: string }[];
  events: RecordedEvent[];
}

const POLL_MS = 25_000;

export class Consumer extends Connection {
  /** Runs `events_expect`, for as long as `timeoutMs` says. Only the verdict `met` is a pass. */
  expect({ signal, ...options }: ExpectOptions & { signal?: AbortSignal }): Promise<ExpectResult> {
    return expectUntilDecided(
      (args) => this.retrying(() => this.call<ExpectResult>('events_expect', args, signal)),
      options,
    );
  }

  /**
   * Yields each page that holds events or reports a loss, and resumes from its cursor whenever the recorder comes
   * back. To resume in another process, save a page's `lastId` and `streamId`.
   */
  async *follow({ signal, ...options }: FollowOptions = {}): AsyncGenerator<EventPage> {
    // The first call returns at once: it gets a cursor to resume from if the connection breaks.
    let args = { count: 1000, ...options, maxBytes: LIMITS.resultBytes, timeoutMs: 0 };
    try {
      for (;;) {
        const page = await this.retrying(() => this.call<EventPage & { filter?: Filter }>('events_wait', args, signal));
        // Keep the time that an age such as `5m` first resolved to. Resolving it again would skip events.
        const { since, before } = { ...args, ...page.filter };
        args = { ...args, since, before, afterId: page.lastId, streamId: page.streamId, timeoutMs: POLL_MS };
        if (page.events.length > 0 || page.historyLost || page.gaps) yield page;
      }
    } catch (error) {
      if (codeOf(error) !== 'cancelled') throw error;
    }
  }
}
