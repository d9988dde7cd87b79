import type { SplitSettings } from '../../combat/split/fight-state.js';
import { messageOf } from '../../common/errors.js';
import { stateNamespace } from '../../events/commit/commit.js';
import { DEFAULT_FIGHT_SETTINGS } from '../../pipeline/commands.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Dependencies } from '../dependencies.js';
import { followSetting } from '../saved-values.js';

export class FightControl {
  readonly #pipeline: Pipeline;

  constructor({ store, pipeline, configuration, warn }: Dependencies) {
    this.#pipeline = pipeline;
    if (configuration.problem) return;
    const { idleMs, silenceMs } = DEFAULT_FIGHT_SETTINGS;
    const follow = followSetting(store.state, pipeline, {
      configured: stateNamespace<SplitSettings>('configured-combat'),
      initial: { idleMs, silenceMs },
      commandFor: (settings) => ({ op: 'recordFights', settings }),
    });
    configuration.changes.subscribe(({ combat }) => {
      const settings = { idleMs: combat.idleSeconds * 1000, silenceMs: combat.silenceSeconds * 1000 };
      follow(settings).catch((error) => warn(messageOf(error)));
    });
  }

  /** With `durationMs`, recording switches itself off after that long. */
  async setEnabled(enabled: boolean, durationMs?: number): Promise<void> {
    const expiresAt = enabled && durationMs ? Date.now() + durationMs : undefined;
    await this.#pipeline.command({ op: 'recordFights', settings: { enabled, expiresAt } });
  }

  async setPinned(fightId: string, pinned: boolean): Promise<void> {
    await this.#pipeline.command({ op: 'pin', archiveId: fightId, pinned });
  }
}
