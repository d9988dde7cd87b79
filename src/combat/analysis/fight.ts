import { groupBy } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Condition } from '../../query/conditions.js';
import { dataOf, targetOf } from '../fields.js';
import { type FightSummary, TRAIL_MS } from '../summary.js';
import { Roster } from './roster.js';

/** The events that an analysis reads. Archives are stored by type and column, so asking for less is faster. */
export interface EventsToLoad {
  types?: string[];
  fields?: string[];
  /** Tells from a few keys whether an event is wanted at all. */
  only?: Condition;
  /** Unix ms. */
  since?: number;
  /** All that the analysis counts. A fight that is too large to load whole is thinned outside it. */
  slice?: Slice;
}

/** Adds the types and keys that the roster needs to those that an analysis asks for. */
export function eventsToLoad(types: string[], fields: string): EventsToLoad {
  const roster = 'sourceId sourceName ownerId targetId targetName actorId name role job hostile team local memberIds';
  return { types: ['actor', 'party_change', ...types], fields: `${roster} ${fields}`.split(/\s+/) };
}

/** A stretch of a fight, in ms from its start. Both ends are inclusive. */
export interface Slice {
  fromMs?: number;
  toMs?: number;
}

/** A fight ready for analysis: its events, or those of the types that an analysis asked for, in log order. */
export class Fight {
  readonly summary: FightSummary;
  readonly events: readonly RecordedEvent[];
  #roster: Roster | undefined;
  #deaths: Map<string | undefined, RecordedEvent[]> | undefined;
  /** Where the analysis stops, if before the fight does. */
  readonly #cutMs: number;

  constructor(summary: FightSummary, events: readonly RecordedEvent[], cutMs = Infinity) {
    this.summary = summary;
    this.events = events;
    this.#cutMs = cutMs;
  }

  get roster(): Roster {
    this.#roster ??= new Roster(this.events, this.summary);
    return this.#roster;
  }

  /** The same fight with more of its events. */
  with(more: RecordedEvent[]): Fight {
    const events = this.events.concat(more).sort((a, b) => a.id - b.id);
    return new Fight(this.summary, events, this.#cutMs);
  }

  /** The same fight, counted only up to a time. */
  until(cutMs: number): Fight {
    const cut = new Fight(this.summary, this.events, cutMs);
    cut.#roster = this.#roster;
    return cut;
  }

  /** Negative before the pull. */
  elapsedMs(event: RecordedEvent): number {
    return event.timestamp - this.summary.startedAt;
  }

  /** When an actor died. Needs the `death` events. */
  deathTimesMs(actorId: string | undefined): number[] {
    this.#deaths ??= groupBy(
      this.events.filter(({ type }) => type === 'death'),
      (death) => targetOf(dataOf(death)),
    );
    return (this.#deaths.get(actorId) ?? []).map((death) => this.elapsedMs(death));
  }

  /** The latest time that belongs to the fight. Later events were stored only in case it resumed. */
  get lastMs(): number {
    return Math.min(this.summary.durationMs + TRAIL_MS, this.#cutMs);
  }

  /** A slice clamped to the fight's start and end. Rates are divided by its length. */
  running({ fromMs = 0, toMs = Infinity }: Slice): Required<Slice> {
    const endMs = Math.max(0, Math.min(this.summary.durationMs, this.#cutMs));
    const start = Math.min(Math.max(fromMs, 0), endMs);
    return { fromMs: start, toMs: Math.max(start, Math.min(toMs, endMs)) };
  }
}
