import { type SavedState, stateNamespace } from '../events/commit/commit.js';
import type { Draft } from '../pipeline/apply/draft.js';
import { type Lane, Lanes } from '../pipeline/apply/lanes.js';

const SAVED_LANES = stateNamespace<Omit<Lane, 'key'>>('lane');
const STARTED = stateNamespace<number>('lanes-started');
/** When each input last reported a backlog. */
const DRAINING = stateNamespace<number>('lane-draining');

/** A backlog report expires, because a node that dies while reading a backlog never reports its end. */
const DRAINING_LASTS_MS = 60_000;

type Writer = Pick<Draft, 'set'>;

/** Lanes saved with each commit. One machine can forget them, but a restarted node must agree with the others. */
export class SavedLanes extends Lanes {
  readonly #drainingSince: Map<string, number>;
  readonly #touched = new Set<Lane>();
  readonly #savedKeys = new Set<string>();
  readonly #writes: ((writer: Writer) => void)[] = [];
  #now = 0;

  constructor(saved: SavedState) {
    super();
    for (const [key, { input, source, heardAt }] of saved.list(SAVED_LANES)) {
      super.get(input, source).heardAt = heardAt;
      this.#savedKeys.add(key);
    }
    super.start(saved.get(STARTED, '') ?? 0);
    this.#drainingSince = new Map(saved.list(DRAINING).map(([input, since]) => [input, since]));
    for (const input of this.#drainingSince.keys()) super.setDraining(input, true);
  }

  /** Called before each group. */
  advance(now: number): void {
    this.#now = now;
    for (const [input, since] of this.#drainingSince) {
      if (now - since > DRAINING_LASTS_MS) this.setDraining(input, false);
    }
  }

  override get(input: string, source: string): Lane {
    const lane = super.get(input, source);
    this.#touched.add(lane);
    return lane;
  }

  override prune(isInUse: (lane: Lane) => boolean): Lane[] {
    const unused = super.prune(isInUse);
    for (const lane of unused) {
      this.#touched.delete(lane);
      if (this.#savedKeys.delete(lane.key)) this.#writes.push((writer) => writer.set(SAVED_LANES, lane.key, undefined));
    }
    return unused;
  }

  override start(now: number): void {
    super.start(now);
    this.#writes.push((writer) => writer.set(STARTED, '', now));
  }

  override setDraining(input: string, draining: boolean): void {
    super.setDraining(input, draining);
    if (draining) this.#drainingSince.set(input, this.#now);
    else if (!this.#drainingSince.delete(input)) return;
    this.#writes.push((writer) => writer.set(DRAINING, input, this.#drainingSince.get(input)));
  }

  save(writer: Writer): void {
    for (const write of this.#writes.splice(0)) write(writer);
    for (const { key, ...lane } of this.#touched) {
      if (lane.heardAt !== this.#now) continue;
      writer.set(SAVED_LANES, key, lane);
      this.#savedKeys.add(key);
    }
    this.#touched.clear();
  }
}
