import { getOrCreate } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { isLater, stateKey } from '../state.js';
import type { Sequence, Step } from './steps.js';

/** The latest value of one source, type and subject, as one `state` step sees it. */
export interface State {
  latest: RecordedEvent;
  /** Set while `latest` meets the step: the event since which it has been met without a break. */
  metSince?: RecordedEvent;
}

/** Follows the latest values that one `state` step is about. */
export class States {
  readonly #step: Step;
  readonly #keyOf: Sequence['keyOf'];
  readonly #all = new Map<string, State>();
  /** The states that meet the step, by their value of `by`. */
  readonly #meeting = new Map<string | undefined, Set<State>>();

  constructor(step: Step, keyOf: Sequence['keyOf']) {
    this.#step = step;
    this.#keyOf = keyOf;
  }

  get size(): number {
    return this.#all.size;
  }

  get all(): State[] {
    return [...this.#all.values()];
  }

  meeting(key: string): Iterable<State> {
    return this.#meeting.get(key) ?? [];
  }

  /** Whether the event is the latest of its state, and meets the step. */
  isMetBy(event: RecordedEvent): boolean {
    const state = this.#all.get(stateKey(event));
    return state?.latest === event && state.metSince !== undefined;
  }

  update(event: RecordedEvent): void {
    if (!this.#step.scope.matches(event)) return;
    const state = getOrCreate(this.#all, stateKey(event), (): State => ({ latest: event }));
    if (isLater(state.latest, event)) return;
    const [oldKey, key] = [this.#keyOf(state.latest), this.#keyOf(event)];
    const others = this.#meeting.get(oldKey);
    if (others?.delete(state) && others.size === 0) this.#meeting.delete(oldKey);
    state.latest = event;
    if (this.#step.selection.matches(event)) {
      state.metSince = (key === oldKey && state.metSince) || event;
      getOrCreate(this.#meeting, key, () => new Set()).add(state);
    } else state.metSince = undefined;
  }
}
