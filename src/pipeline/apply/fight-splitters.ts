import { type FightListener, Splitter } from '../../combat/split/splitter.js';
import { groupBy, leadersOf, sumOf } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type SavedState, SPLITTER_STATE, stateNamespace } from '../../events/commit/commit.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';
import { StateSizes } from './state-sizes.js';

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
  /** Of the splitter's saved state. */
  readonly sizes: StateSizes;
}

const LANE_USAGE = stateNamespace<LaneUsage>('encounter-lane');

const HOUR_MS = 3_600_000;
const FORGOTTEN_AFTER_MS = 7 * DAY_MS;
/**
 * Finished imports whose splitters are kept: if such a log grows and is imported again, its next fight needs the
 * earlier roster.
 */
const ENDED_LANES_KEPT = 4;

const NO_ROOM_NOTE =
  'Too many sources were fighting, or their actors took too much room, so this source lost its open fight and its known actors.';

/**
 * One splitter for each lane that has sent combat events. They are saved with every commit, and dropped when long
 * unused or when they outgrow their room.
 */
export class LaneSplitters {
  readonly #byLane = new Map<Lane, LaneSplitter>();
  readonly #changed = new Set<LaneSplitter>();
  readonly #listener: FightListener;
  #hasCreated = false;

  constructor(saved: SavedState, lanes: Lanes, listener: FightListener) {
    this.#listener = listener;
    const stateByLane = groupBy(saved.list(SPLITTER_STATE), ([key]) => key.slice(0, key.indexOf('\n')));
    for (const [key, use] of saved.list(LANE_USAGE)) {
      const state = (stateByLane.get(key) ?? []).map(
        ([stateKey, value]) => [stateKey.slice(key.length + 1), value] as const,
      );
      const lane = lanes.get(use.input, use.source);
      const sizes = new StateSizes();
      for (const [stateKey, value] of state) sizes.set(`${key}\n${stateKey}`, value);
      this.#byLane.set(lane, { lane, use, sizes, splitter: new Splitter(listener, new Map(state)) });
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
    if (this.#hasCreated) this.#forgetOldest(({ use }) => draft.now - use.usedAt > FORGOTTEN_AFTER_MS, 0, draft);
    this.#hasCreated = false;
    for (const entry of this.#changed) this.#save(entry, draft);
    const { splitters, splitterBytes } = draft.room;
    const bytes = sumOf(this.#byLane.values(), ({ sizes }) => sizes.total);
    if (bytes > splitterBytes || this.#byLane.size > splitters) this.#trim(draft);
    const changed = [...this.#changed];
    this.#changed.clear();
    return changed;
  }

  #save({ lane, splitter, sizes }: LaneSplitter, draft: Draft): void {
    splitter.save((key, value) => {
      draft.set(SPLITTER_STATE, `${lane.key}\n${key}`, value);
      sizes.set(`${lane.key}\n${key}`, value);
    });
  }

  #create(lane: Lane, draft: Draft): LaneSplitter {
    if (this.#byLane.size >= draft.room.splitters) this.#trim(draft);
    const use = { input: lane.input, source: lane.source, usedAt: Number.NEGATIVE_INFINITY };
    const entry = { lane, use, sizes: new StateSizes(), splitter: new Splitter(this.#listener) };
    this.#byLane.set(lane, entry);
    this.#hasCreated = true;
    return entry;
  }

  /** Frees a quarter of the room. It keeps the lanes with the largest open fights, and those that were heard last. */
  #trim(draft: Draft): void {
    const { splitters, splitterBytes } = draft.room;
    const all = this.where(() => true).map((entry) => ({
      entry,
      events: sumOf(entry.splitter.summaries, ({ eventCount }) => eventCount),
      bytes: entry.sizes.total,
    }));
    const largest = all.toSorted((a, b) => b.events - a.events || b.bytes - a.bytes);
    const latest = largest.toSorted((a, b) => b.entry.lane.heardAt - a.entry.lane.heardAt);
    const kept = leadersOf([largest, latest], 3 / 4, ({ bytes }) => Math.max(1 / splitters, bytes / splitterBytes));
    for (const { entry, events } of all.filter((candidate) => !kept.has(candidate))) {
      if (events > 0) draft.source(entry.lane.source).lastProblem = NO_ROOM_NOTE;
      entry.splitter.close('no_room');
      this.#forget(entry, draft);
    }
  }

  #forgetOldest(test: (entry: LaneSplitter) => boolean, kept: number, draft: Draft): void {
    const idle = this.where((entry) => !entry.splitter.isFighting && test(entry));
    for (const entry of idle.sort((a, b) => b.use.usedAt - a.use.usedAt).slice(kept)) this.#forget(entry, draft);
  }

  #forget(entry: LaneSplitter, draft: Draft): void {
    entry.splitter.forgetScene();
    this.#byLane.delete(entry.lane);
    this.#changed.delete(entry);
    this.#save(entry, draft);
    draft.set(LANE_USAGE, entry.lane.key, undefined);
  }
}
