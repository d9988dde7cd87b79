import { getOrCreate } from '../../common/collections.js';
import { CONTINUOUS, isContinuous } from '../../events/catalog.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Stretch } from '../../query/sequence/outcome.js';
import { anyOf, type Step } from '../../query/sequence/steps.js';
import type { ScanOptions } from '../../store/read/visit.js';
import type { EventLog } from '../log/event-log.js';

/** An event that was stored before a throttled value of its source, but that happened no sooner. */
interface Swap {
  early: { id: number; step: Step };
  held: { id: number; step: Step };
}

/**
 * A value that the throttle held is stored after the events that came meanwhile. Steps are met in the stored order, so
 * such a pair of events can make a step seem missing from a stretch that it was in.
 */
export class ThrottledOrder {
  readonly #steps: Step[];
  /** By source, the latest event that matched each step. */
  readonly #latest = new Map<string, Map<Step, RecordedEvent>>();
  /** By the id of either event. */
  readonly #swaps = new Map<number, Swap[]>();

  constructor(steps: Step[]) {
    const isThrottled = ({ filter, scope }: Step) =>
      (filter.types || filter.kinds) && CONTINUOUS.some((type) => scope.admits({ kind: 'state', type }));
    this.#steps = steps.length > 1 && steps.some(isThrottled) ? steps : [];
  }

  async read(log: EventLog, range: ScanOptions): Promise<void> {
    if (this.#steps.length === 0) return;
    await log.scan(anyOf(this.#steps.map(({ selection }) => selection)), range, (event) => {
      const matched = this.#steps.filter(({ selection }) => selection.matches(event));
      const latest = getOrCreate(this.#latest, event.source, () => new Map<Step, RecordedEvent>());
      if (isContinuous(event)) for (const step of matched) this.#noteSwaps(event, step, latest);
      for (const step of matched) latest.set(step, event);
      return true;
    });
  }

  isDoubtful(step: Step, { from, untilId }: Stretch): boolean {
    const atStart = this.#swaps.get(from.id)?.some(({ early, held }) => held.id === from.id && early.step === step);
    const atEnd = this.#swaps.get(untilId)?.some(({ early, held }) => early.id === untilId && held.step === step);
    return Boolean(atStart || atEnd);
  }

  #noteSwaps(event: RecordedEvent, step: Step, latest: Map<Step, RecordedEvent>): void {
    for (const [earlyStep, { id, type, subject, timestamp }] of latest) {
      // The values of one state keep their order.
      if (timestamp < event.timestamp || (type === event.type && subject === event.subject)) continue;
      const swap = { early: { id, step: earlyStep }, held: { id: event.id, step } };
      for (const key of [id, event.id]) getOrCreate(this.#swaps, key, () => []).push(swap);
    }
  }
}
