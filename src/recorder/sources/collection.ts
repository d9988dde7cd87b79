import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import { COLLECTION, type CollectionSettings, DEFAULT_COLLECTION } from '../../events/games/dalamud-collection.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { followSetting } from '../saved-values.js';

/** Which state events are stored. Both the configuration and a tool can set the throttle; the later change wins. */
export class Collection {
  readonly followConfiguration: (throttleMs: number) => Promise<void>;
  readonly #state: SavedState;
  readonly #pipeline: Pipeline;

  constructor(state: SavedState, pipeline: Pipeline) {
    this.#state = state;
    this.#pipeline = pipeline;
    this.followConfiguration = followSetting(state, pipeline, {
      configured: stateNamespace<number>('configured-throttle'),
      initial: DEFAULT_COLLECTION.throttleMs,
      commandFor: (throttleMs) => ({ op: 'collect', settings: { throttleMs } }),
    });
  }

  get settings(): CollectionSettings {
    return this.#state.get(COLLECTION, '') ?? DEFAULT_COLLECTION;
  }

  async change(settings: Partial<CollectionSettings>): Promise<void> {
    await this.#pipeline.command({ op: 'collect', settings });
  }
}
