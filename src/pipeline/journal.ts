import { type Observable, Subject } from 'rxjs';
import type { Batch } from '../events/batch.js';
import type { NewEvent } from '../events/event.js';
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

/** Puts groups of entries in the one order in which they are applied. */
export interface Journal {
  append(group: Entry[]): void;
  readonly groups: Observable<Entry[]>;
}

/** On one machine, the order of arrival is the order. */
export function memoryJournal(): Journal {
  const groups = new Subject<Entry[]>();
  return { append: (group) => groups.next(group), groups };
}
