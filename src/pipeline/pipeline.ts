import { lastValueFrom, merge, type Observable, Subject, tap } from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Batch, Delivery, Receipt } from '../events/commit/batch.js';
import type { Commit, CommitTarget } from '../events/commit/commit.js';
import type { EntryResult } from './apply/applier.js';
import type { Command } from './commands.js';
import type { Entry, Journal } from './journal.js';
import { MemoryJournal } from './memory-journal.js';
import { admit, batch, wakeAt } from './operators.js';
import { type Submission, validate } from './validate.js';

const MAX_WAITING_BYTES = 2 * LIMITS.requestBytes;

const stopping = () => new AfterlogError('unavailable', 'The recorder is stopping. Try again once it is back.');

/** validate → admit → batch → journal → apply → commit → acknowledge */
export class Pipeline {
  readonly #journal: Journal;
  readonly #deliveries = new Subject<Delivery>();
  readonly #commands = new Subject<Submission>();
  readonly #commits = new Subject<Commit>();
  readonly #deadlines = new Subject<number>();
  readonly #unanswered = new Map<number, Submission>();
  readonly #drained: Promise<unknown>;
  #lastTicket = 0;
  #closed = false;

  constructor(store: CommitTarget, journal: Journal = new MemoryJournal(store)) {
    this.#journal = journal;
    journal.follow({
      committed: (commit, deadline) => {
        this.#commits.next(commit);
        this.#deadlines.next(deadline);
      },
      answer: (outcomes) => this.#answer(outcomes),
    });

    const journalled = merge(this.#deliveries.pipe(validate(Date.now), admit(MAX_WAITING_BYTES)), this.#commands).pipe(
      batch(store.groupBytes, (waiting) => journal.ready(waiting)),
      tap((group) => journal.append(group.map((submission) => this.#enter(submission)))),
    );
    this.#drained = lastValueFrom(journalled, { defaultValue: [] });

    // A tick that fails is tried again by `wakeAt`.
    this.#deadlines.pipe(wakeAt()).subscribe(() => this.command({ op: 'tick' }).catch(() => {}));
  }

  /** Each commit, once it is on disk. */
  get commits(): Observable<Commit> {
    return this.#commits;
  }

  /** Tells this recorder from the others, in a cluster. */
  get node(): string | undefined {
    return this.#journal.node;
  }

  deliver(delivery: Delivery): void {
    if (this.#closed) delivery.refuse(stopping());
    else this.#deliveries.next(delivery);
  }

  push(batch: Batch): Promise<Receipt> {
    return new Promise((accept, refuse) => this.deliver({ batch, accept, refuse }));
  }

  /** Resolves with the head of the log once the command is committed. */
  command(operation: Command, bytes = 0): Promise<number> {
    return new Promise((resolve, refuse) => {
      if (this.#closed) return refuse(stopping());
      this.#commands.next({
        operation,
        receivedAt: Date.now(),
        bytes,
        accept: (receipt) => resolve(receipt.lastId),
        refuse,
      });
    });
  }

  /** Commits all that was taken in, held values included. */
  async close(): Promise<void> {
    // Held values are on disk already, so nothing is lost if this fails. In a cluster, recording goes on.
    if (!this.node) this.command({ op: 'stop' }).catch(() => {});
    this.#closed = true;
    this.#deliveries.complete();
    this.#commands.complete();
    await this.#drained;
    await this.#journal.close?.();
    this.#deadlines.next(Number.POSITIVE_INFINITY);
    this.#commits.complete();
  }

  #enter(submission: Submission): Entry {
    const ticket = ++this.#lastTicket;
    this.#unanswered.set(ticket, submission);
    return { ...submission.operation, ticket, receivedAt: submission.receivedAt };
  }

  #answer(outcomes: EntryResult[]): void {
    for (const { ticket, result } of outcomes) {
      const submission = this.#unanswered.get(ticket);
      this.#unanswered.delete(ticket);
      if (result instanceof AfterlogError) submission?.refuse(result);
      else submission?.accept(result);
    }
  }
}
