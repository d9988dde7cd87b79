import { z } from 'zod';
import { type Continuity, gapEvent, type Intake } from '../connector.js';
import type { Parcel } from './outbox.js';

/** What the log last said of a source. It is committed with the events that say it, and absent until first contact. */
const link = z.object({ since: z.number(), downBecause: z.string().optional() });
type Link = z.output<typeof link>;

/** Words each change in a source's reachability as events, once, whatever restarts come between. */
export class Outages {
  readonly #key: string;
  readonly #continuity: Continuity;
  readonly #position: Intake['position'];

  constructor(name: string, continuity: Continuity, position: Intake['position']) {
    this.#key = JSON.stringify(['link', name]);
    this.#continuity = continuity;
    this.#position = position;
  }

  up(now: number): Parcel | undefined {
    const before = this.#link();
    if (before && before.downBecause === undefined) return undefined;
    const events = [];
    if (before?.downBecause !== undefined && this.#continuity === 'live') {
      events.push({ ...gapEvent({ reason: before.downBecause, from: before.since, to: now }), timestamp: now });
    }
    if (before || this.#continuity !== 'stored') {
      events.push({ type: 'source_up', timestamp: now, data: { downMs: before && now - before.since } });
    }
    return this.#parcel(events, { since: now });
  }

  /** A source that was never there has no outage. */
  down(reason: string, lastHeardAt: number): Parcel | undefined {
    const before = this.#link();
    if (!before || before.downBecause !== undefined) return undefined;
    const since = Math.max(before.since, lastHeardAt);
    return this.#parcel([{ type: 'source_down', data: { reason } }], { since, downBecause: reason });
  }

  /** It is the recorder that goes, or went, away. */
  leave(reason: string, lastHeardAt: number): Parcel | undefined {
    return this.#continuity === 'stored' ? undefined : this.down(reason, lastHeardAt);
  }

  #link(): Link | undefined {
    return link.safeParse(this.#position(this.#key)?.value).data;
  }

  #parcel(events: unknown[], value: Link): Parcel {
    return { events, position: { key: this.#key, value } };
  }
}
