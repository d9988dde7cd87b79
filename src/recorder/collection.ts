import { COLLECTION, type CollectionSettings, DEFAULT_COLLECTION } from '../events/collection.js';
import { type SavedState, space } from '../events/commit.js';
import type { Pipeline } from '../pipeline/pipeline.js';

/** The configuration's `throttleMs` when it was last applied. */
const CONFIGURED = space<number>('configured-throttle');

/** What is collected. Both the configuration and a tool can set the throttle, and the later change wins. */
export class Collection {
  readonly #state: SavedState;
  readonly #pipeline: Pipeline;

  constructor(state: SavedState, pipeline: Pipeline) {
    this.#state = state;
    this.#pipeline = pipeline;
  }

  get settings(): CollectionSettings {
    return this.#state.get(COLLECTION, '') ?? DEFAULT_COLLECTION;
  }

  async change(settings: Partial<CollectionSettings>): Promise<void> {
    await this.#pipeline.command({ op: 'collect', settings });
  }

  async followConfiguration(throttleMs: number): Promise<void> {
    if (throttleMs === (this.#state.get(CONFIGURED, '') ?? DEFAULT_COLLECTION.throttleMs)) return;
    await this.change({ throttleMs });
    await this.#pipeline.command({ op: 'set', space: CONFIGURED.name, key: '', value: throttleMs });
  }
}
