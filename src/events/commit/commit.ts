import { DAY_MS } from '../../common/limits.js';
import type { Data, Kind, RecordedEvent } from '../event.js';

/** A named collection of JSON values in the saved state. `value` is never set: it only carries the type. */
export interface StateNamespace<Value> {
  readonly name: string;
  readonly value?: Value;
}

export const stateNamespace = <Value>(name: string): StateNamespace<Value> => ({ name });

export interface SavedState {
  get<Value>(namespace: StateNamespace<Value>, key: string): Value | undefined;
  /** In the order of the keys. */
  list<Value>(namespace: StateNamespace<Value>): [key: string, value: Value, updatedAt: number][];
}

export interface SavedPosition {
  revision: number;
  value: unknown;
}

export const POSITIONS = stateNamespace<SavedPosition>('position');
/** The number of each producer's last batch. */
export const PRODUCERS = stateNamespace<number>('producer');

/** What is known of the table of producers as a whole. */
export interface ProducerTotals {
  /** At least the table's size. */
  bytes: number;
  /** The receipt time at which producers were last forgotten to make room. */
  trimmedAt?: number;
  /** Whether any producer has been forgotten. */
  hasForgotten?: boolean;
}

export const PRODUCER_TOTALS = stateNamespace<ProducerTotals>('producer-totals');

/** How long a silent producer's sequence number is kept. It is far longer than any retry takes. */
export const PRODUCER_MEMORY_MS = 30 * DAY_MS;

/** How far a cluster node has applied the shared journal. A standalone store has no journal position. */
export interface JournalPosition {
  seq: number;
  /** The time that the NATS stream stamped on the entry at `seq`. */
  stampedAt: number;
  /** The latest `stampedAt` so far, which serves as the cluster's clock. */
  now: number;
}

export const JOURNAL_POSITION = stateNamespace<JournalPosition>('journal');

export type ArchiveCategory = 'encounters' | 'captures';

/** The ids that producers gave their fights. If a fight is sent twice, the second copy gets a new id. */
export const GIVEN_FIGHT_IDS = stateNamespace<true>('encounter-id');
/** Each splitter's saved state, keyed by the lane's key, a line break and the splitter's own key. */
export const SPLITTER_STATE = stateNamespace<unknown>('encounter-part');

export interface ArchiveHeader {
  category: ArchiveCategory;
  /** Event time, by which archives are listed. */
  startedAt: number;
  /** Retention never removes an open archive. */
  open: boolean;
  summary: Data;
}

/** What one commit does to one archive. The first write to an archive must have a header. */
export interface ArchiveWrite {
  header?: ArchiveHeader;
  /** The ids of this commit's events that belong in the archive, ascending. */
  eventIds: number[];
  /** Events from earlier commits that also belong in the archive. */
  copies: RecordedEvent[];
  pinned?: boolean;
}

export interface SourceActivity {
  stored: number;
  throttled: number;
  rejected: number;
  /** Whether the source sent any event that was not imported. */
  live: boolean;
  lastProblem?: string;
}

/** All that a group of journal entries changes. The store writes it in one transaction. */
export interface Commit {
  receivedAt: number;
  events: RecordedEvent[];
  /** By namespace and key. `undefined` deletes the key. */
  state: Map<string, Map<string, unknown>>;
  /** Namespaces from which to delete the values that have not changed for `PRODUCER_MEMORY_MS`. */
  forget?: StateNamespace<unknown>[];
  sources: Map<string, SourceActivity>;
  archives: Map<string, ArchiveWrite>;
}

/** What apply reads of the store. */
export type ApplySource = Pick<CommitTarget, 'lastId' | 'state' | 'typesInUse'>;

/** What the pipeline needs of the store. */
export interface CommitTarget {
  readonly lastId: number;
  readonly state: SavedState;
  /** The types that count towards the limit on distinct types. */
  typesInUse(): Iterable<{ kind: Kind; type: string }>;
  /** The preferred size of a group of batches committed together. */
  readonly groupBytes: number;
  /** Returns undefined if the store can take a commit now, or else a promise that resolves when it can. */
  backpressure(): Promise<void> | undefined;
  commit(commit: Commit): void;
}
