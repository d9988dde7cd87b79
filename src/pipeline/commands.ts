import type { CollectionSettings } from '../events/collection.js';
import type { Erasure } from '../events/erasure.js';
import type { CaptureCommand } from './captures/capture-commands.js';
import type { EncounterCommand } from './encounters/encounter-commands.js';

/** Journal entries other than events. Each is plain JSON, and every stage sees each one. */
export type Command =
  /** Time has passed. */
  | { op: 'tick' }
  /** The recorder has started: silence counts from now. */
  | { op: 'start' }
  /** The recorder is stopping cleanly. */
  | { op: 'stop' }
  | { op: 'collect'; settings: Partial<CollectionSettings> }
  /** Saves a value that no stage owns, such as a subscription. Without `value`, deletes it. */
  | { op: 'set'; space: string; key: string; value?: unknown }
  /** Stages forget what they hold of these events; the store then removes them from the disk. */
  | { op: 'erase'; id: string; erasure: Erasure }
  | { op: 'pin'; archiveId: string; pinned: boolean }
  | EncounterCommand
  | CaptureCommand;
