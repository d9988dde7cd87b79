import { type FightListener, Splitter } from '../../combat/split/splitter.js';
import { groupBy } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';

interface LaneUsage {
  input: string;
  source: string;
  /** Receipt time, to the hour. */
  usedAt: number;
  ended?: true;
}

export interface LaneSplitter {
  readonly lane: Lane;
  readonly splitter: Splitter;
  readonly use: LaneUsage;
}

const LANE_USAGE = stateNamespace<LaneUsage>('encounter-lane');
/** Each splitter's saved state, keyed by the lane's key, a line break and the splitter's own key. */
const SPLITTER_STATE = stateNamespace<unknown>('encounter-part');

const HOUR_MS = 3_600_000;
const FORGOTTEN_AFTER_MS = 7 * DAY_MS;
const MAX_LANES = 1024;
/**
 * Finished imports whose splitters are kept: if such a log grows and is imported again, its next fight needs the
 * earlier roster.
 */
const ENDED_LANES_KEPT = 4;

/**
 * One splitter for each lane that has sent combat events. They are saved with every commit, and dropped when long
 * unused.
 */
export class LaneSplitters {
  readonly #byLane = new Map<Lane, LaneSplitter>();
  readonly #changed = new Set<LaneSplitter>();
  readonly #listener: FightListener;

  constructor(saved: SavedState, lanes: Lanes, listener: FightListener) {
    this.#listener = listener;
    const stateByLane = groupBy(saved.list(SPLITTER_STATE), ([key]) => key.slice(0, key.indexOf('\n')));
    for (const [key, use] of saved.list(LANE_USAGE)) {
      const state = (stateByLane.get(key) ?? []).map(
        ([stateKey, value]) => [stateKey.slice(key.length + 1), value] as const,
      );
      const lane = lanes.get(use.input, use.source);
      this.#byLane.set(lane, { lane, use, splitter: new Splitter(listener, new Map(state)) });
    }
  }

  has(lane: Lane): boolean {
    return this.#byLane.has(lane);
  }

  /** Sorted by lane key, so that the order is the same after a restart. */
  where(test: (entry: LaneSplitter) => boolean): LaneSplitter[] {
    return [...this.#byLane.values()].filter(test).sort((a, b) => (a.lane.key < b.lane.key ? -1 : 1));
  }

  /** Returns the lane's splitter, creating it if needed, and marks it to be saved. */
  use(lane: Lane, draft: Draft): LaneSplitter {
    const entry = this.#byLane.get(lane) ?? this.#create(lane, draft);
    const { use } = entry;
    if (use.ended || draft.now - use.usedAt >= HOUR_MS) {
      draft.set(LANE_USAGE, lane.key, Object.assign(use, { usedAt: draft.now, ended: undefined }));
    }
    this.#changed.add(entry);
    return entry;
  }

  markEnded(entries: LaneSplitter[], draft: Draft): void {
    for (const { lane, use } of entries)
      draft.set(LANE_USAGE, lane.key, Object.assign(use, { usedAt: draft.now, ended: true as const }));
    this.#forgetOldest((entry) => entry.use.ended === true, ENDED_LANES_KEPT, draft);
  }

  /** Saves the splitters that were used since the last save, and returns them. */
  save(draft: Draft): LaneSplitter[] {
    const changed = [...this.#changed];
    this.#changed.clear();
    for (const { lane, splitter } of changed)
      splitter.save((key, value) => draft.set(SPLITTER_STATE, `${lane.key}\n${key}`, value));
    return changed;
  }

  #create(lane: Lane, draft: Draft): LaneSplitter {
    this.#forgetOldest(({ use }) => draft.now - use.usedAt > FORGOTTEN_AFTER_MS, 0, draft);
    if (this.#byLane.size >= MAX_LANES) this.#forgetOldest(() => true, MAX_LANES / 2, draft);
    const use = { input: lane.input, source: lane.source, usedAt: Number.NEGATIVE_INFINITY };
    const entry = { lane, use, splitter: new Splitter(this.#listener) };
    this.#byLane.set(lane, entry);
    return entry;
  }

  #forgetOldest(test: (entry: LaneSplitter) => boolean, kept: number, draft: Draft): void {
    const idle = this.where((entry) => !entry.splitter.isFighting && test(entry));
    for (const entry of idle.sort((a, b) => b.use.usedAt - a.use.usedAt).slice(kept)) {
      entry.splitter.forgetScene();
      this.#byLane.delete(entry.lane);
      this.#changed.delete(entry);
      entry.splitter.save((key) => draft.set(SPLITTER_STATE, `${entry.lane.key}\n${key}`, undefined));
      draft.set(LANE_USAGE, entry.lane.key, undefined);
    }
  }
}
