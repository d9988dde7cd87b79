import type { Data, Kind, RecordedEvent } from './event.js';

/** A named collection of JSON values in the saved state. `Value` only types what is read and written. */
export interface Space<Value> {
  readonly name: string;
  readonly value?: Value;
}

export const space = <Value>(name: string): Space<Value> => ({ name });

export interface SavedState {
  get<Value>(space: Space<Value>, key: string): Value | undefined;
  /** In the order of the keys. */
  list<Value>(space: Space<Value>): [key: string, value: Value][];
}

export interface SavedPosition {
  revision: number;
  value: unknown;
}

export const POSITIONS = space<SavedPosition>('position');
/** The number of each producer's last batch. */
export const PRODUCERS = space<number>('producer');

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
  /** Removes the archive, whatever else this write says. */
  discard?: boolean;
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
  behind(): Promise<void> | undefined;
  commit(commit: Commit): void;
}
