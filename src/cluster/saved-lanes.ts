import { type SavedState, stateNamespace } from '../events/commit/commit.js';
import type { Draft } from '../pipeline/apply/draft.js';
import { type Lane, Lanes } from '../pipeline/apply/lanes.js';

export const HEARD = stateNamespace<Omit<Lane, 'key'>>('lane');
const STARTED = stateNamespace<number>('lanes-started');
/** When each input last said that more was waiting. */
const DRAINING = stateNamespace<number>('lane-draining');

/** A node that dies in the middle of a backlog never says that it is over. */
const DRAINING_LASTS_MS = 60_000;

type Writer = Pick<Draft, 'set'>;

/** Lanes that a restart does not change. One machine may forget them; a node must agree with those that kept running. */
export class SavedLanes extends Lanes {
  readonly #drainingSince: Map<string, number>;
  readonly #touched = new Set<Lane>();
  readonly #writes: ((writer: Writer) => void)[] = [];
  #now = 0;

  constructor(saved: SavedState) {
    super();
    for (const [, { input, source, heardAt }] of saved.list(HEARD)) super.get(input, source).heardAt = heardAt;
    super.start(saved.get(STARTED, '') ?? 0);
    this.#drainingSince = new Map(saved.list(DRAINING));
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
    for (const { key, ...lane } of this.#touched) if (lane.heardAt === this.#now) writer.set(HEARD, key, lane);
    this.#touched.clear();
  }
}
