import { messageOf } from '../../events/errors.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Parts } from '../parts.js';
import type { Encounters } from './encounters.js';

/** Changes how fights are recorded and which are kept. */
export class EncounterControl {
  readonly #pipeline: Pipeline;

  constructor({ pipeline, configuration, warn }: Parts, encounters: Encounters) {
    this.#pipeline = pipeline;
    configuration.changes.subscribe(({ combat }) => {
      const settings = { idleMs: combat.idleSeconds * 1000, silenceMs: combat.silenceSeconds * 1000 };
      if (settings.idleMs === encounters.settings.idleMs && settings.silenceMs === encounters.settings.silenceMs)
        return;
      pipeline.command({ op: 'recordFights', settings }).catch((error) => warn(messageOf(error)));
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
