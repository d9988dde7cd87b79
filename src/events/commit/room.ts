import { clamp, KiB, MiB } from '../../common/limits.js';
import { stateNamespace } from './commit.js';

/** The bounds on what grows with the names that producers choose. Apply learns them from the journal. */
export interface Room {
  /** For each table of names, such as the producers. */
  tableBytes: number;
  /** How many lanes may have a splitter, and the size of all their saved state. */
  splitters: number;
  splitterBytes: number;
}

export const ROOM = stateNamespace<Room>('room');

/** What the default retention gives. Higher limits give no more, so that the tables stay quick to read. */
export const FULL_ROOM: Room = { tableBytes: 4 * MiB, splitters: 1024, splitterBytes: 25 * MiB };

export function roomFor(logBytes: number, fightBytes: number): Room {
  return {
    tableBytes: clamp(logBytes / 32, 8 * KiB, FULL_ROOM.tableBytes),
    splitters: clamp(fightBytes / (16 * KiB), 32, FULL_ROOM.splitters),
    // At the least, the actors and statuses of one large raid must fit.
    splitterBytes: clamp(fightBytes / 4, 8 * MiB, FULL_ROOM.splitterBytes),
  };
}
