import { z } from 'zod';
import { type Continuity, gapEvent, type Intake } from '../connector.js';
import type { ConnectorBatch } from './outbox.js';

/** A source's last recorded state, up or down. It is committed with its events, and absent until first contact. */
const stateSchema = z.object({ since: z.number(), downBecause: z.string().optional() });
type ConnectionState = z.output<typeof stateSchema>;

/** Builds the `source_up`, `source_down` and `gap` events, once per change even across restarts of the recorder. */
export class Outages {
  readonly #key: string;
  readonly #continuity: Continuity;
  readonly #position: Intake['position'];

  constructor(name: string, continuity: Continuity, position: Intake['position']) {
    this.#key = JSON.stringify(['link', name]);
    this.#continuity = continuity;
    this.#position = position;
  }

  /** When the recorded outage began, if the source is down. */
  get downSince(): number | undefined {
    const state = this.#savedState();
    return state?.downBecause === undefined ? undefined : state.since;
  }

  up(now: number): ConnectorBatch | undefined {
    const before = this.#savedState();
    if (before && before.downBecause === undefined) return undefined;
    const events = [];
    if (before?.downBecause !== undefined && this.#continuity === 'live') {
      events.push({ ...gapEvent({ reason: before.downBecause, from: before.since, to: now }), timestamp: now });
    }
    if (before || this.#continuity !== 'stored') {
      events.push({ type: 'source_up', timestamp: now, data: { downMs: before && now - before.since } });
    }
    return this.#batch(events, { since: now });
  }

  /** Returns nothing if the source has never answered or is already down. */
  down(reason: string, lastHeardAt: number): ConnectorBatch | undefined {
    const before = this.#savedState();
    if (!before || before.downBecause !== undefined) return undefined;
    const since = Math.max(before.since, lastHeardAt);
    return this.#batch([{ type: 'source_down', data: { reason } }], { since, downBecause: reason });
  }

  /** Like `down`, for when the recorder stops or has crashed. That is no outage for a source that stores its events. */
  recorderDown(reason: string, lastHeardAt: number): ConnectorBatch | undefined {
    return this.#continuity === 'stored' ? undefined : this.down(reason, lastHeardAt);
  }

  #savedState(): ConnectionState | undefined {
    return stateSchema.safeParse(this.#position(this.#key)?.value).data;
  }

  #batch(events: unknown[], value: ConnectionState): ConnectorBatch {
    return { events, position: { key: this.#key, value } };
  }
}
