import type { SavedState } from '../../events/commit/commit.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import type { Command } from '../commands.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';

/**
 * A step of apply that derives something from recorded events. It must be deterministic: no clock but `draft.now`, no
 * randomness, and no state that `save` leaves out.
 */
export interface Stage {
  /** Called for each event that was given an id, except those that stages append. */
  event(event: RecordedEvent, lane: Lane, draft: Draft): void;
  endInput(input: string, draft: Draft, about?: Data): void;
  /** May refuse by throwing an `AfterlogError`, before it has changed anything. */
  command(command: Command, draft: Draft): void;
  /** Called last for each group, to write what has changed. */
  save(draft: Draft): void;
  /** Whether it holds anything of this lane. */
  uses(lane: Lane): boolean;
  /** The receipt time at which it next wants a `tick`, or infinity. */
  deadline(now: number): number;
}

/** Called at start-up, and again after a failed commit. */
export type StageFactory = (saved: SavedState, lanes: Lanes) => Stage;
