import { type FightListener, Splitter } from '../../combat/split/splitter.js';
import { groupBy } from '../../common/collections.js';
import { DAY_MS } from '../../common/limits.js';
import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';

interface Use {
  input: string;
  source: string;
  /** Receipt time, to the hour. */
  usedAt: number;
  ended?: true;
}

export interface LaneSplitter {
  readonly lane: Lane;
  readonly splitter: Splitter;
  readonly use: Use;
}

const USES = stateNamespace<Use>('encounter-lane');
/** Under the lane's key, a line break and the part's key. */
const PARTS = stateNamespace<unknown>('encounter-part');

const HOUR_MS = 3_600_000;
const FORGOTTEN_AFTER_MS = 7 * DAY_MS;
const MAX_LANES = 1024;
/** A log that has grown may be imported again, and its next fight needs the roster from before. */
const ENDED_LANES_KEPT = 4;

/** The splitter of each lane that has spoken of combat, saved with every commit and forgotten when long unused. */
export class LaneSplitters {
  readonly #byLane = new Map<Lane, LaneSplitter>();
  readonly #changed = new Set<LaneSplitter>();
  readonly #listener: FightListener;

  constructor(saved: SavedState, lanes: Lanes, listener: FightListener) {
    this.#listener = listener;
    const partsByLane = groupBy(saved.list(PARTS), ([key]) => key.slice(0, key.indexOf('\n')));
    for (const [key, use] of saved.list(USES)) {
      const parts = (partsByLane.get(key) ?? []).map(
        ([partKey, value]) => [partKey.slice(key.length + 1), value] as const,
      );
      const lane = lanes.get(use.input, use.source);
      this.#byLane.set(lane, { lane, use, splitter: new Splitter(listener, new Map(parts)) });
    }
  }

  has(lane: Lane): boolean {
    return this.#byLane.has(lane);
  }

  /** In the order of their keys, which a restart does not change. */
  where(test: (entry: LaneSplitter) => boolean): LaneSplitter[] {
    return [...this.#byLane.values()].filter(test).sort((a, b) => (a.lane.key < b.lane.key ? -1 : 1));
  }

  /** The lane's splitter, about to be changed. */
  use(lane: Lane, draft: Draft): LaneSplitter {
    const entry = this.#byLane.get(lane) ?? this.#create(lane, draft);
    const { use } = entry;
    if (use.ended || draft.now - use.usedAt >= HOUR_MS) {
      draft.set(USES, lane.key, Object.assign(use, { usedAt: draft.now, ended: undefined }));
    }
    this.#changed.add(entry);
    return entry;
  }

  markEnded(entries: LaneSplitter[], draft: Draft): void {
    for (const { lane, use } of entries)
      draft.set(USES, lane.key, Object.assign(use, { usedAt: draft.now, ended: true as const }));
    this.#forgetOldest((entry) => entry.use.ended === true, ENDED_LANES_KEPT, draft);
  }

  /** Returns those that changed since the last save. */
  save(draft: Draft): LaneSplitter[] {
    const changed = [...this.#changed];
    this.#changed.clear();
    for (const { lane, splitter } of changed)
      splitter.save((key, value) => draft.set(PARTS, `${lane.key}\n${key}`, value));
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
      entry.splitter.save((key) => draft.set(PARTS, `${entry.lane.key}\n${key}`, undefined));
      draft.set(USES, entry.lane.key, undefined);
    }
  }
}
