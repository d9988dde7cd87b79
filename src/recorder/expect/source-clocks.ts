import { type Selection, select } from '../../query/filter.js';
import type { Deadline } from '../../query/sequence/matcher.js';
import type { EventLog } from '../log/event-log.js';
import type { SourceStatus } from '../status.js';

/** How long after it happened an event may still be on its way. A followed log's last record takes up to this. */
const DELIVERY_MS = 1000;
/** A source that has sent something this recently may be about to send more. */
const ACTIVE_MS = 60_000;
/** These are stamped by the recorder's clock, and not by their source's. */
const RECORDER_STAMPED = ['gap', 'source_up', 'source_down', 'mark'];

/**
 * Tells when a deadline in event time has passed. Either every source that could still send the event has sent a later
 * one, or the clock of the step before has run past it. That clock is taken to run on while its source is quiet.
 */
export class SourceClocks {
  readonly #log: EventLog;
  readonly #originId: number;
  /** By source: the time of its newest event, and how far the log has been searched for one. */
  readonly #newest = new Map<string, { timestamp: number; throughId: number }>();
  /** By source: its clock less the recorder's. It only grows, so that a stuck clock cannot hold a deadline open. */
  readonly #offsets = new Map<string, number>();
  #active: string[] = [];

  constructor(log: EventLog, originId: number) {
    this.#log = log;
    this.#originId = originId;
  }

  /** Reads the clocks that these deadlines depend on, as of the event `headId`. */
  async read(deadlines: Deadline[], statuses: SourceStatus[], headId: number, signal?: AbortSignal): Promise<void> {
    const isActive = ({ via, connected, lastEventAt = 0 }: SourceStatus) =>
      via !== 'import' && (connected ?? Date.now() - lastEventAt < ACTIVE_MS);
    this.#active = statuses.filter(isActive).map(({ name }) => name);
    const sources = new Set(deadlines.flatMap((deadline) => this.#sourcesOf(deadline)));
    for (const { from } of deadlines) if (from.source !== undefined) sources.add(from.source);
    await this.#findNewest(sources, headId, signal);

    const receivedAt = new Map(statuses.map(({ name, lastEventAt }) => [name, lastEventAt]));
    for (const { source, timestamp } of deadlines.map(({ from }) => from)) {
      if (source === undefined) continue;
      const newest = Math.max(timestamp, this.#timeOf(source));
      const offset = newest - (receivedAt.get(source) ?? newest);
      this.#offsets.set(source, Math.max(offset, this.#offsets.get(source) ?? offset));
    }
  }

  hasPassed(deadline: Deadline, now: number): boolean {
    if (deadline.deadline === Infinity) return false;
    if (now >= this.passesAt(deadline)) return true;
    return deadline.from.source !== undefined && this.#behind(deadline).length === 0;
  }

  /** When, by the recorder's clock, the deadline passes if no more events come. */
  passesAt({ deadline, from: { source } }: Deadline): number {
    return deadline - (source === undefined ? 0 : (this.#offsets.get(source) ?? 0)) + DELIVERY_MS;
  }

  /** The events that would bring a source past the deadline, if any source is behind. */
  passedBy(deadline: Deadline): Selection[] {
    const sources = this.#behind(deadline);
    return sources.length > 0 ? [select({ sources, since: deadline.deadline + 1 })] : [];
  }

  #timeOf(source: string): number {
    return this.#newest.get(source)?.timestamp ?? -Infinity;
  }

  #behind(deadline: Deadline): string[] {
    return this.#sourcesOf(deadline).filter((source) => this.#timeOf(source) <= deadline.deadline);
  }

  #sourcesOf({ leg, from: { source, imported } }: Deadline): string[] {
    if (source === undefined) return [];
    const likely = imported ? [source] : [source, ...this.#active];
    return (leg.awaited ? [leg.awaited] : leg.forbidden).flatMap(({ filter }) => filter.sources ?? likely);
  }

  async #findNewest(sources: Set<string>, headId: number, signal?: AbortSignal): Promise<void> {
    let afterId = headId;
    for (const source of sources) {
      afterId = Math.min(afterId, this.#newest.get(source)?.throughId ?? this.#originId - 1);
      this.#newest.set(source, { timestamp: this.#timeOf(source), throughId: headId });
    }
    if (afterId >= headId) return;
    const range = { afterId: Math.max(0, afterId), beforeId: headId + 1, order: 'newest', fields: [], signal } as const;
    await this.#log.scan(select({ sources: [...sources] }), range, ({ source, kind, type, timestamp }) => {
      if ((kind === 'recorder' && RECORDER_STAMPED.includes(type)) || !sources.delete(source)) return true;
      this.#newest.set(source, { timestamp: Math.max(timestamp, this.#timeOf(source)), throughId: headId });
      return sources.size > 0;
    });
  }
}
