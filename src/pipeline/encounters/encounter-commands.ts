import type { SplitSettings } from '../../combat/split/fight-state.js';
import { space } from '../../events/commit.js';

export interface RecordingSettings extends SplitSettings {
  /** Whether live sources' fights are archived. Imports always are. */
  enabled: boolean;
  /** The receipt time at which recording switches itself off. */
  expiresAt?: number;
}

export const RECORDING = space<RecordingSettings>('encounter-settings');

export const DEFAULT_RECORDING: RecordingSettings = { enabled: true, idleMs: 120_000, silenceMs: 600_000 };

/** Giving `enabled` replaces `expiresAt` too. */
export type EncounterCommand = { op: 'recordFights'; settings: Partial<RecordingSettings> };
