import type { SavedState, Space } from '../events/commit.js';
import type { Pipeline } from '../pipeline/pipeline.js';

/** Named values kept on disk. They are written through the journal, in order with the events. */
export class SavedValues<Value> {
  readonly #space: Space<Value>;
  readonly #state: SavedState;
  readonly #pipeline: Pipeline;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(space: Space<Value>, state: SavedState, pipeline: Pipeline) {
    this.#space = space;
    this.#state = state;
    this.#pipeline = pipeline;
  }

  get(name: string): Value | undefined {
    return this.#state.get(this.#space, name);
  }

  list(): [name: string, value: Value][] {
    return this.#state.list(this.#space);
  }

  /** `undefined` deletes. */
  async set(name: string, value: Value | undefined): Promise<void> {
    await this.#pipeline.command({ op: 'set', space: this.#space.name, key: name, value });
  }

  /** Runs after all earlier work given here has ended, so that a read and its write are not overtaken. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}
