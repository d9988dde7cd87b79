import type { SplitSettings } from '../combat/split/fight-state.js';
import type { CaptureSummary, CaptureWindow } from '../events/capture.js';
import { stateNamespace } from '../events/commit/commit.js';
import type { Room } from '../events/commit/room.js';
import type { RecordedEvent } from '../events/event.js';
import type { CollectionSettings } from '../events/games/dalamud-collection.js';
import type { Deletion } from '../query/hiding.js';

/** Journal entries other than events. Each is plain JSON, and every stage sees each one. */
export type Command =
  /** Time has passed. */
  | { op: 'tick' }
  /** The recorder has started: silence counts from now. */
  | { op: 'start'; room?: Room }
  /** The recorder is stopping cleanly. */
  | { op: 'stop' }
  | { op: 'collect'; settings: Partial<CollectionSettings> }
  /** Saves a value that no stage owns, such as a subscription. Without `value`, deletes it. */
  | { op: 'set'; space: string; key: string; value?: unknown }
  /** Deletes events: stages drop their copies, and the store then removes them from the disk. */
  | { op: 'erase'; id: string; erasure: Deletion }
  | { op: 'pin'; archiveId: string; pinned: boolean }
  | FightCommand
  | CaptureCommand;

export type CaptureCommand =
  | { op: 'capture_start'; sessionId: string; durationMs: number; window: CaptureWindow }
  | { op: 'capture_stop'; sessionId: string }
  /** Adds stored events to a capture of the past. */
  | { op: 'capture_fill'; sessionId: string; summary: CaptureSummary; events: RecordedEvent[] };

export interface FightSettings extends SplitSettings {
  /** Whether live sources' fights are archived. Imports always are. */
  enabled: boolean;
  /** The receipt time at which recording switches itself off. */
  expiresAt?: number;
}

export const FIGHT_SETTINGS = stateNamespace<FightSettings>('encounter-settings');

export const DEFAULT_FIGHT_SETTINGS: FightSettings = { enabled: true, idleMs: 120_000, silenceMs: 600_000 };

/** A command that sets `enabled` also replaces `expiresAt`. */
export type FightCommand = { op: 'recordFights'; settings: Partial<FightSettings> };
