import { getOrCreate } from '../common/collections.js';
import { AfterlogError, codeOf } from '../common/errors.js';
import {
  type CommitTarget,
  JOURNAL_POSITION,
  type JournalPosition,
  PRODUCERS,
  type StateNamespace,
  stateNamespace,
} from '../events/commit/commit.js';
import { Applier } from '../pipeline/apply/applier.js';
import { type AppliedGroup, type Entry, type GroupApplier, type OrderedGroup, refusals } from '../pipeline/journal.js';
import { SavedLanes } from './saved-lanes.js';
import { dayOf, forgetTypes, savedTypes, saveTypes } from './saved-types.js';

/** What one node appended at once. */
export interface WrittenGroup {
  /** Names one node from its start until it stops. */
  writer: string;
  /** Rises with each of the writer's groups, so that a repeated group, or a late abandoned one, is skipped. */
  number: number;
  entries: Entry[];
}

/** A message of the stream. One that carries no group only moves the position on. */
export interface StreamMessage extends OrderedGroup {
  seq: number;
  stampedAt: number;
  group: WrittenGroup | undefined;
}

export const START_OF_STREAM: JournalPosition = { seq: 0, stampedAt: 0, now: 0 };
/**
 * The only writer whose batches are accepted for each connector. A lease alone cannot stop a node that was frozen while
 * its lease expired.
 */
export const CONNECTOR_WRITERS = stateNamespace<string>('feeder');
const WRITERS = stateNamespace<number>('writer');

const takenOver = () => new AfterlogError('conflict', 'Another node has taken this connector over.');

export const positionIn = ({ state }: CommitTarget) => state.get(JOURNAL_POSITION, '') ?? START_OF_STREAM;

/** Apply, as a node of a cluster runs it. Each commit depends only on the stream's messages, so all nodes agree. */
export class Replica implements GroupApplier<StreamMessage> {
  readonly #store: CommitTarget;
  #memory: { lanes: SavedLanes; applier: Applier } | undefined;

  constructor(store: CommitTarget) {
    this.#store = store;
  }

  /** The commit includes the node's new position in the stream. */
  apply({ seq, stampedAt, group: sent }: StreamMessage): AppliedGroup {
    const earlier = positionIn(this.#store);
    const now = Math.max(stampedAt, earlier.now);
    const group = sent && sent.number > (this.#store.state.get(WRITERS, sent.writer) ?? 0) ? sent : undefined;
    const applied = this.#applyOrRefuse(group, now);
    const { commit } = applied;
    const set = <Value>({ name }: StateNamespace<Value>, key: string, value: Value | undefined) =>
      void getOrCreate(commit.state, name, () => new Map()).set(key, value);
    this.#load().lanes.save({ set });
    set(JOURNAL_POSITION, '', { seq, stampedAt, now });
    if (group) set(WRITERS, group.writer, group.number);
    commit.receivedAt = now;
    const newDay = dayOf(now) > dayOf(earlier.now) ? dayOf(now) : undefined;
    if (newDay !== undefined) commit.forget = [PRODUCERS, WRITERS];
    // The applier's memory of the types must not differ from that of a node that has just started.
    if (forgetTypes(this.#store.state, group?.entries ?? [], newDay, { set })) this.reset();
    saveTypes(this.#store.state, commit, { set });
    return applied;
  }

  reset(): void {
    this.#memory = undefined;
  }

  /** A bug in apply would fail on every node and on every retry, so its group is refused and the stream moves on. */
  #applyOrRefuse(group: WrittenGroup | undefined, now: number): AppliedGroup {
    try {
      return this.#applyGroup(group, now);
    } catch (error) {
      if (!group || codeOf(error)?.startsWith('SQLITE')) throw error;
      this.reset();
      return { ...this.#applyGroup(undefined, now), results: refusals(group.entries, AfterlogError.from(error)) };
    }
  }

  #applyGroup(group: WrittenGroup | undefined, now: number): AppliedGroup {
    const { lanes, applier } = this.#load();
    const isFenced = (entry: Entry) =>
      entry.op === 'events' &&
      (this.#store.state.get(CONNECTOR_WRITERS, entry.input) ?? group?.writer) !== group?.writer;
    const [allowed, fenced]: [Entry[], Entry[]] = [[], []];
    for (const entry of group?.entries ?? []) (isFenced(entry) ? fenced : allowed).push({ ...entry, receivedAt: now });
    lanes.advance(now);
    const applied = applier.apply(allowed, now);
    if (fenced.length > 0) applied.results.push(...refusals(fenced, takenOver()));
    return applied;
  }

  #load() {
    if (this.#memory) return this.#memory;
    const store = this.#store;
    const lanes = new SavedLanes(store.state);
    const source = {
      state: store.state,
      typesInUse: () => savedTypes(store.state),
      get lastId() {
        return store.lastId;
      },
    };
    this.#memory = { lanes, applier: new Applier(source, lanes) };
    return this.#memory;
  }
}
