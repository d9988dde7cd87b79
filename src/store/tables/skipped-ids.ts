import { randomInt } from 'node:crypto';
import { stateNamespace } from '../../events/commit/commit.js';
import { MAX_PACKABLE } from '../codec/planes.js';
import type { GapTable } from './gap-table.js';
import type { StateTable } from './state-table.js';
import type { LastStop } from './stop-file.js';

/** No event has an id above `afterId` and up to `throughId`, but events that were rolled back may have had. */
interface Skip {
  afterId: number;
  throughId: number;
}

const SKIPS = stateNamespace<Skip[]>('skipped-ids');
const SKIPS_KEPT = 200;

const EPOCH = Date.UTC(2025, 0, 1);
/** More than a recorder can store, so that ids never catch up with the clock. */
const IDS_PER_MS = 1000;

/** The stops after which events may be missing, which is reported as a gap. */
const GAP_REASONS: Partial<Record<LastStop, string>> = {
  powerCut: 'The recorder was cut off, as by a power failure',
  copy: 'The store was restored, copied or moved',
};

/**
 * An id above all that this log has given out, even those that it has no record of. Only the clock outlasts a restore of
 * the whole directory. If the clock is plainly wrong, a long random step makes a collision very unlikely.
 */
function unusedId(lastId: number, now: number): number {
  const byClock = (now - EPOCH) * IDS_PER_MS;
  return byClock > lastId && byClock < MAX_PACKABLE ? byClock : lastId + randomInt(2 ** 30, 2 ** 36);
}

/** The ranges of ids that the log has jumped over, wherever it may have been rolled back. */
export class SkippedIds {
  readonly #state: StateTable;
  readonly #gaps: GapTable;
  /** Oldest first. */
  readonly #skips: Skip[];
  #unsaved: (Skip & { timestamp: number; reason: string | undefined }) | undefined;

  constructor(state: StateTable, gaps: GapTable) {
    this.#state = state;
    this.#gaps = gaps;
    this.#skips = state.get(SKIPS, '') ?? [];
  }

  /** The end of the last skip below `id`, or 0. */
  lastBelow(id: number): number {
    return this.#skips.findLast(({ throughId }) => throughId < id)?.throughId ?? 0;
  }

  /** Whether a cursor was given out for events that were then rolled back. */
  isRolledBack(cursor: number): boolean {
    return this.#skips.some(({ afterId, throughId }) => afterId < cursor && cursor < throughId);
  }

  /** Returns the id to continue from. The skip is saved with the next commit, so that a full disk can still be read. */
  skip(afterId: number, lastStop: LastStop): number {
    const timestamp = Date.now();
    const skip = { afterId, throughId: unusedId(afterId, timestamp) };
    this.#skips.push(skip);
    // Joining the oldest two can report a loss that did not happen, but cannot hide one.
    const [oldest, next] = this.#skips;
    if (oldest && next && this.#skips.length > SKIPS_KEPT)
      this.#skips.splice(0, 2, { ...next, afterId: oldest.afterId });
    this.#unsaved = { ...skip, timestamp, reason: GAP_REASONS[lastStop] };
    return skip.throughId;
  }

  get isSaved(): boolean {
    return !this.#unsaved;
  }

  /** Call this in each commit's transaction, and `onCommitted` after it. */
  write(): void {
    if (!this.#unsaved) return;
    const { afterId, throughId, timestamp, reason } = this.#unsaved;
    this.#state.put(SKIPS, '', this.#skips, timestamp);
    if (!reason) return;
    const explained = `${reason}: events stored after id ${afterId} may be missing.`;
    this.#gaps.add({ id: throughId, timestamp, source: 'afterlog', reason: explained });
  }

  onCommitted(): void {
    this.#unsaved = undefined;
  }
}
