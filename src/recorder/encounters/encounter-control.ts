import type { SplitSettings } from '../../combat/split/fight-state.js';
import { space } from '../../events/commit.js';
import { messageOf } from '../../events/errors.js';
import { DEFAULT_RECORDING } from '../../pipeline/encounters/encounter-commands.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { followSetting } from '../followed-setting.js';
import type { Parts } from '../parts.js';

/** Changes how fights are recorded and which are kept. */
export class EncounterControl {
  readonly #pipeline: Pipeline;

  constructor({ store, pipeline, configuration, warn }: Parts) {
    this.#pipeline = pipeline;
    const { idleMs, silenceMs } = DEFAULT_RECORDING;
    const follow = followSetting(store.state, pipeline, {
      configured: space<SplitSettings>('configured-combat'),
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

  async setPinned(encounterId: string, pinned: boolean): Promise<void> {
    await this.#pipeline.command({ op: 'pin', archiveId: encounterId, pinned });
  }
}
