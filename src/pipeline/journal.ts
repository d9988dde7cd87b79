import type { AfterlogError } from '../common/errors.js';
import type { Batch } from '../events/commit/batch.js';
import type { Commit } from '../events/commit/commit.js';
import type { NewEvent } from '../events/event.js';
import type { EntryResult } from './apply/applier.js';
import type { Command } from './commands.js';

export interface EventsOperation extends Omit<Batch, 'events' | 'imported' | 'problems'> {
  op: 'events';
  events: NewEvent[];
  /** What validation and decoding turned away. */
  problems: { count: number; last?: string };
}

export type Operation = EventsOperation | Command;

/** Apply reads no clock: `receivedAt` is all that it knows of the time. */
export type Entry = Operation & { ticket: number; receivedAt: number };

export interface JournalListener {
  /** A group is on disk, whoever appended it. `deadline` is when apply next needs a `tick`. */
  committed(commit: Commit, deadline: number): void;
  /** Only ever of entries that were appended here. */
  answer(outcomes: EntryResult[]): void;
}

/** Puts groups of entries in one order, and applies them to the store in that order. */
export interface Journal {
  /** Tells this recorder from the others, if the journal is shared. */
  readonly node?: string;
  /** Called once, before the rest. */
  follow(listener: JournalListener): void;
  /** Resolves when the next group may be appended. */
  ready(waiting: readonly { bytes: number }[]): Promise<unknown>;
  append(group: Entry[]): void;
  /** Resolves once every entry is answered and nothing more will be committed. */
  close?(): Promise<void>;
}

export const refusals = (group: Entry[], error: AfterlogError): EntryResult[] =>
  group.map(({ ticket }) => ({ ticket, result: error }));
