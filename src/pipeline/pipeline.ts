import {
  catchError,
  concatMap,
  EMPTY,
  ignoreElements,
  lastValueFrom,
  map,
  merge,
  type Observable,
  of,
  Subject,
  tap,
} from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Batch, Receipt } from '../events/commit/batch.js';
import type { Commit, CommitTarget } from '../events/commit/commit.js';
import type { Command } from './commands.js';
import {
  type AppliedGroup,
  type Entry,
  type EntryResult,
  type Journal,
  type OrderedGroup,
  refusals,
} from './journal.js';
import { MemoryJournal } from './memory-journal.js';
import { admit, batch, wakeAt } from './operators.js';
import { type PendingBatch, type Submission, validate } from './validate.js';

const MAX_WAITING_BYTES = 2 * LIMITS.requestBytes;

const stopping = () => new AfterlogError('unavailable', 'The recorder is stopping. Try again once it is back.');

/** The one way into the store. The constructor shows the whole path of an event. */
export class Pipeline {
  /** This recorder's name in a cluster. */
  readonly node: string | undefined;
  readonly #batches = new Subject<PendingBatch>();
  readonly #commands = new Subject<Submission>();
  readonly #commits = new Subject<Commit>();
  readonly #deadlines = new Subject<number>();
  /** By ticket. Only plain entries pass through the journal, so their senders wait here. */
  readonly #unanswered = new Map<number, Submission>();
  readonly #drained: Promise<unknown>;
  #lastTicket = 0;
  #closed = false;

  constructor(store: CommitTarget, journal: Journal = new MemoryJournal(store)) {
    this.node = journal.node;
    const path = merge(this.#batches.pipe(validate(Date.now), admit(MAX_WAITING_BYTES)), this.#commands).pipe(
      batch(store.groupBytes, (waiting) => journal.ready(waiting)),
      map((submissions) => submissions.map((submission) => this.#toEntry(submission))),
      (groups) => journal.order(groups, (entries, error) => this.#answer(refusals(entries, error))),
      // Each group has a chain of its own, so that a failure costs that group and not the pipeline.
      concatMap((group) =>
        of(group).pipe(
          map(() => journal.applier.apply(group)),
          tap(({ commit }) => store.commit(commit)),
          tap((applied) => this.#announce(group, applied)),
          catchError((error) => {
            journal.applier.reset();
            group.onFailed(error);
            return EMPTY;
          }),
        ),
      ),
    );
    // The last value would keep a whole commit in memory until the next.
    this.#drained = lastValueFrom(path.pipe(ignoreElements()), { defaultValue: undefined });

    // A tick that fails is tried again by `wakeAt`.
    this.#deadlines.pipe(wakeAt()).subscribe(() => this.command({ op: 'tick' }).catch(() => {}));
  }

  /** Each commit, once it is on disk. */
  get commits(): Observable<Commit> {
    return this.#commits;
  }

  /** Resolves once the batch is committed. */
  push(batch: Batch): Promise<Receipt> {
    if (this.#closed) return Promise.reject(stopping());
    return new Promise((accept, refuse) => this.#batches.next({ batch, accept, refuse }));
  }

  /** Resolves with the newest event's id once the command is committed. */
  command(operation: Command, bytes = 0): Promise<number> {
    if (this.#closed) return Promise.reject(stopping());
    return new Promise((resolve, refuse) => {
      const accept = ({ lastId }: Receipt) => resolve(lastId);
      this.#commands.next({ operation, receivedAt: Date.now(), bytes, accept, refuse });
    });
  }

  /** Commits all that was taken in, including the values that the throttle holds. */
  async close(): Promise<void> {
    // Held values are on disk already, so nothing is lost if this fails. In a cluster, the other nodes go on recording.
    if (!this.node) this.command({ op: 'stop' }).catch(() => {});
    this.#closed = true;
    this.#batches.complete();
    this.#commands.complete();
    await this.#drained;
    this.#deadlines.next(Number.POSITIVE_INFINITY);
    this.#commits.complete();
  }

  #toEntry(submission: Submission): Entry {
    const ticket = ++this.#lastTicket;
    this.#unanswered.set(ticket, submission);
    return { ...submission.operation, ticket, receivedAt: submission.receivedAt };
  }

  /** Wakes the readers of a committed group, and acknowledges its senders. */
  #announce(group: OrderedGroup, { commit, deadline, results }: AppliedGroup): void {
    this.#commits.next(commit);
    this.#deadlines.next(deadline);
    if (group.isLocal) this.#answer(results);
    group.onCommitted?.();
  }

  #answer(results: EntryResult[]): void {
    for (const { ticket, result } of results) {
      const submission = this.#unanswered.get(ticket);
      this.#unanswered.delete(ticket);
      if (result instanceof AfterlogError) submission?.refuse(result);
      else submission?.accept(result);
    }
  }
}
