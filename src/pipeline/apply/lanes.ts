import { getOrCreate } from '../../common/collections.js';

/** One source within one input. Keeping inputs apart stops an import from disturbing a live source of the same name. */
export interface Lane {
  readonly key: string;
  readonly input: string;
  readonly source: string;
  /** Receipt time of its last event. */
  heardAt: number;
}

export class Lanes {
  readonly #byInput = new Map<string, Map<string, Lane>>();
  readonly #draining = new Set<string>();
  #startedAt = 0;

  get(input: string, source: string): Lane {
    const lanes = getOrCreate(this.#byInput, input, () => new Map<string, Lane>());
    return getOrCreate(lanes, source, () => ({ key: JSON.stringify([input, source]), input, source, heardAt: 0 }));
  }

  /** Forgets the lanes that hold nothing, since a producer can name any number of sources. Returns them. */
  prune(isInUse: (lane: Lane) => boolean): Lane[] {
    const unused: Lane[] = [];
    for (const [input, lanes] of this.#byInput) {
      for (const lane of lanes.values()) {
        if (isInUse(lane)) continue;
        lanes.delete(lane.source);
        unused.push(lane);
      }
      if (lanes.size === 0) this.#byInput.delete(input);
    }
    return unused;
  }

  start(now: number): void {
    this.#startedAt = now;
  }

  /** Moves times that lie in the future back to `now`, for when the system clock has been set back. */
  rewindTo(now: number): void {
    this.#startedAt = Math.min(this.#startedAt, now);
    for (const lanes of this.#byInput.values()) {
      for (const lane of lanes.values()) lane.heardAt = Math.min(lane.heardAt, now);
    }
  }

  setDraining(input: string, draining: boolean): void {
    if (draining) this.#draining.add(input);
    else this.#draining.delete(input);
  }

  isDraining(input: string): boolean {
    return this.#draining.has(input);
  }

  /** When the source fell silent. Time in which the recorder was down, or was reading a backlog, does not count. */
  silentSince(lane: Lane, now: number): number {
    return this.isDraining(lane.input) ? now : Math.max(lane.heardAt, this.#startedAt);
  }
}
