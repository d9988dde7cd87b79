import { DAY_MS } from '../../common/limits.js';
import type { Data, Kind, RecordedEvent } from '../event.js';

/** A named collection of JSON values in the saved state. `Value` only types what is read and written. */
export interface StateNamespace<Value> {
  readonly name: string;
  readonly value?: Value;
}

export const stateNamespace = <Value>(name: string): StateNamespace<Value> => ({ name });

export interface SavedState {
  get<Value>(space: StateNamespace<Value>, key: string): Value | undefined;
  /** In the order of the keys. */
  list<Value>(space: StateNamespace<Value>): [key: string, value: Value][];
}

export interface SavedPosition {
  revision: number;
  value: unknown;
}

export const POSITIONS = stateNamespace<SavedPosition>('position');
/** The number of each producer's last batch. */
export const PRODUCERS = stateNamespace<number>('producer');

/** Long past any retry. */
export const PRODUCER_MEMORY_MS = 30 * DAY_MS;

/** How far a node of a cluster has applied the shared journal. A store of one machine has none. */
export interface JournalPosition {
  seq: number;
  /** The time that the stream gave that message. */
  stampedAt: number;
  /** The latest such time so far, which is the cluster's clock. */
  now: number;
}

export const JOURNAL_POSITION = stateNamespace<JournalPosition>('journal');

export type ArchiveCategory = 'encounters' | 'captures';

export interface ArchiveHeader {
  category: ArchiveCategory;
  /** Event time, by which archives are listed. */
  startedAt: number;
  /** Retention leaves an open archive alone. */
  open: boolean;
  summary: Data;
}

/** What one commit does to one archive. The first write to an archive must have a header. */
export interface ArchiveWrite {
  header?: ArchiveHeader;
  /** Events of this commit that belong in it, ascending. */
  eventIds: number[];
  /** Earlier events that belong in it too. */
  copies: RecordedEvent[];
  pinned?: boolean;
}

export interface SourceActivity {
  stored: number;
  throttled: number;
  rejected: number;
  /** Whether it sent anything but imported events. */
  live: boolean;
  lastProblem?: string;
}

/** All that a group of journal entries changes. The store writes it in one transaction. */
export interface Commit {
  receivedAt: number;
  events: RecordedEvent[];
  /** By space and key. `undefined` deletes. */
  state: Map<string, Map<string, unknown>>;
  /** Spaces to clear of the values that have not changed for `PRODUCER_MEMORY_MS`. */
  forget?: StateNamespace<unknown>[];
  sources: Map<string, SourceActivity>;
  archives: Map<string, ArchiveWrite>;
}

/** What the pipeline needs of the store. */
export interface CommitTarget {
  readonly lastId: number;
  readonly state: SavedState;
  knownTypes(): Iterable<{ kind: Kind; type: string }>;
  /** The size of group that the store likes to take at once. */
  readonly groupBytes: number;
  /** Undefined if the store can take a commit now; else resolves when it can. */
  backpressure(): Promise<void> | undefined;
  commit(commit: Commit): void;
}
