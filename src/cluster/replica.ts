import { getOrCreate } from '../common/collections.js';
import { AfterlogError, codeOf } from '../common/errors.js';
import { DAY_MS } from '../common/limits.js';
import {
  type Commit,
  type CommitTarget,
  JOURNAL_POSITION,
  type JournalPosition,
  PRODUCERS,
  type StateNamespace,
  stateNamespace,
} from '../events/commit/commit.js';
import { Applier, type EntryResult, STAGES } from '../pipeline/apply/applier.js';
import { type Entry, refusals } from '../pipeline/journal.js';
import { HEARD, SavedLanes } from './saved-lanes.js';

/** What one node appended at once. */
export interface Group {
  /** One run of one node. */
  writer: string;
  /** Rises with each of its groups, so that a repeat, or one that was given up and overtaken, is passed over. */
  number: number;
  entries: Entry[];
}

export interface Applied {
  commit: Commit;
  deadline: number;
  /** Absent if the message was passed over. */
  outcomes?: EntryResult[];
}

export const GENESIS: JournalPosition = { seq: 0, stampedAt: 0, now: 0 };
/** The writer that may feed each connector's input. A lease alone cannot stop a node that was frozen while it lapsed. */
export const FEEDERS = stateNamespace<string>('feeder');
const WRITERS = stateNamespace<number>('writer');

const dayOf = (time: number) => Math.floor(time / DAY_MS);
const deposed = () => new AfterlogError('conflict', 'Another node has taken this connector over.');

/** Applies the stream's messages to this node's store. What it commits depends on those messages alone. */
export class Replica {
  place: JournalPosition;
  readonly #store: CommitTarget;
  #memory: { lanes: SavedLanes; applier: Applier } | undefined;

  constructor(store: CommitTarget) {
    this.#store = store;
    this.place = store.state.get(JOURNAL_POSITION, '') ?? GENESIS;
  }

  /** Commits a message's effects together with its place. If this throws, give it the same message again. */
  take(seq: number, stampedAt: number, sent: Group | undefined): Applied {
    const place = { seq, stampedAt, now: Math.max(stampedAt, this.place.now) };
    const group = sent && sent.number > (this.#store.state.get(WRITERS, sent.writer) ?? 0) ? sent : undefined;
    try {
      const { commit, outcomes } = this.#applyOrRefuse(group, place.now);
      const { lanes, applier } = this.#recall();
      const set = <Value>({ name }: StateNamespace<Value>, key: string, value: Value | undefined) =>
        void getOrCreate(commit.state, name, () => new Map()).set(key, value);
      lanes.save({ set });
      set(JOURNAL_POSITION, '', place);
      if (group) set(WRITERS, group.writer, group.number);
      commit.receivedAt = place.now;
      if (dayOf(place.now) > dayOf(this.place.now)) commit.forget = [PRODUCERS, WRITERS, HEARD];
      this.#store.commit(commit);
      this.place = place;
      return { commit, deadline: applier.deadline(place.now), outcomes: group && outcomes };
    } catch (error) {
      this.#memory = undefined;
      throw error;
    }
  }

  /** A fault in apply itself strikes every node alike, and trying again would stop them all for ever. */
  #applyOrRefuse(group: Group | undefined, now: number) {
    try {
      return this.#apply(group, now);
    } catch (error) {
      if (!group || codeOf(error)?.startsWith('SQLITE')) throw error;
      this.#memory = undefined;
      return { ...this.#apply(undefined, now), outcomes: refusals(group.entries, AfterlogError.from(error)) };
    }
  }

  #apply(group: Group | undefined, now: number) {
    const { lanes, applier } = this.#recall();
    const isFenced = (entry: Entry) =>
      entry.op === 'events' && (this.#store.state.get(FEEDERS, entry.input) ?? group?.writer) !== group?.writer;
    const [allowed, fenced]: [Entry[], Entry[]] = [[], []];
    for (const entry of group?.entries ?? []) (isFenced(entry) ? fenced : allowed).push({ ...entry, receivedAt: now });
    lanes.advance(now);
    const { commit, outcomes } = applier.apply(allowed);
    return { commit, outcomes: fenced.length > 0 ? [...outcomes, ...refusals(fenced, deposed())] : outcomes };
  }

  #recall() {
    if (this.#memory) return this.#memory;
    const lanes = new SavedLanes(this.#store.state);
    this.#memory = { lanes, applier: new Applier(this.#store, STAGES, lanes) };
    return this.#memory;
  }
}
