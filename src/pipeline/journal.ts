import type { Observable } from 'rxjs';
import type { AfterlogError } from '../common/errors.js';
import type { Batch, Receipt } from '../events/commit/batch.js';
import type { Commit } from '../events/commit/commit.js';
import type { NewEvent } from '../events/event.js';
import type { Command } from './commands.js';

/** A validated batch. */
export interface EventsOperation extends Omit<Batch, 'events' | 'imported' | 'problems'> {
  op: 'events';
  events: NewEvent[];
  /** Input that decoding or validation rejected. */
  problems: { count: number; last?: string };
}

export type Operation = EventsOperation | Command;

/** One operation in the journal. `ticket` finds its sender again, and `receivedAt` is the only clock that apply has. */
export type Entry = Operation & { ticket: number; receivedAt: number };

export interface EntryResult {
  ticket: number;
  result: Receipt | AfterlogError;
}

/** What apply made of a group of entries. Nothing is written yet. */
export interface AppliedGroup {
  commit: Commit;
  results: EntryResult[];
  /** The receipt time at which apply next needs a `tick`, or infinity. */
  deadline: number;
}

/** A group whose turn in the journal has come. */
export interface OrderedGroup {
  /** Whether this recorder appended it, and so has senders waiting for its results. */
  isLocal: boolean;
  onCommitted?(): void;
  onFailed(error: unknown): void;
}

export interface GroupApplier<Group> {
  apply(group: Group): AppliedGroup;
  /** Forgets what is in memory after a failed commit. The next `apply` rebuilds it from the store, as after a crash. */
  reset(): void;
}

/** Answers the senders of entries that were not stored. */
export type Refuse = (entries: Entry[], error: AfterlogError) => void;

/** Puts groups of entries in one order: in memory on one machine, in a shared stream in a cluster. */
export interface Journal<Group extends OrderedGroup = OrderedGroup> {
  /** This recorder's name in a cluster. */
  readonly node?: string;
  readonly applier: GroupApplier<Group>;
  /** Resolves when the next group may be appended. */
  ready(waiting: readonly { bytes: number }[]): Promise<unknown>;
  /** Takes this recorder's groups and emits those of all recorders, in order. Completes once its own are settled. */
  order(groups: Observable<Entry[]>, refuse: Refuse): Observable<Group>;
}

export const refusals = (entries: Entry[], error: AfterlogError): EntryResult[] =>
  entries.map(({ ticket }) => ({ ticket, result: error }));
