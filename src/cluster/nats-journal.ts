import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { BehaviorSubject } from 'rxjs';
import { pause } from '../common/async.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import { type Entry, type Journal, type JournalListener, refusals } from '../pipeline/journal.js';
import type { StreamConnection } from './stream-connection.js';
import type { StreamFollower } from './stream-follower.js';
import { pack, publishGroup } from './wire.js';

const RETRY_MS = 250;
const NO_TICKET = 0;

/** The journal as a JetStream stream. A group is answered when it comes back from the stream and is committed here. */
export class NatsJournal implements Journal {
  readonly node: string;
  readonly writer = randomUUID();
  /** Why groups are refused without being tried, while they are. */
  readonly stall = new BehaviorSubject<string | undefined>(undefined);
  readonly #link: StreamConnection;
  readonly #follower: StreamFollower;
  readonly #closing = new AbortController();
  #listener: JournalListener | undefined;
  #inFlight: Promise<void> = Promise.resolve();
  #lastSent = 0;
  #lastApplied = 0;

  constructor(node: string, link: StreamConnection, follower: StreamFollower) {
    this.node = node;
    this.#link = link;
    this.#follower = follower;
  }

  follow(listener: JournalListener): void {
    this.#listener = listener;
    this.#follower.applied.subscribe(({ commit, deadline, group, outcomes }) => {
      listener.committed(commit, deadline);
      if (group?.writer !== this.writer || !outcomes) return;
      this.#lastApplied = group.number;
      listener.answer(outcomes);
    });
    this.#follower.start();
  }

  /** One group is in flight at a time. That keeps this node's order, and the next gathers all that arrives meanwhile. */
  ready(): Promise<unknown> {
    return this.#inFlight.then(() => setImmediate());
  }

  append(group: Entry[]): void {
    const refuse = (message: string) =>
      this.#listener?.answer(refusals(group, new AfterlogError('unavailable', message)));
    const reason = this.#follower.stuck ?? this.stall.value;
    if (reason) refuse(`${reason} Nothing was stored: send it again soon, or to another node.`);
    else {
      this.#inFlight = this.#send(group).catch((error) => {
        this.stall.next(messageOf(error));
        refuse(`${messageOf(error)} It may yet be stored: send it again with the same producer and sequence number.`);
        void this.#recover();
      });
    }
  }

  async close(): Promise<void> {
    await this.#inFlight;
    this.#closing.abort();
    this.#follower.stop();
  }

  async #send(entries: Entry[]): Promise<void> {
    const { timeoutMs } = this.#link.settings;
    const number = ++this.#lastSent;
    const packed = await pack({ writer: this.writer, number, entries });
    const giveUpAt = performance.now() + timeoutMs;
    while (this.#lastApplied < number) {
      try {
        // Nothing may be written to a stream that is not known to be this log's.
        if (this.#follower.unreachable && !(await this.#follower.look())) throw new Error(this.#follower.unreachable);
        await this.#follower.reach(await publishGroup(this.#link, packed), timeoutMs);
        if (this.#lastApplied < number) throw new Error('this node is not keeping up with the stream');
      } catch (error) {
        if (this.#lastApplied >= number) return;
        if (performance.now() > giveUpAt || this.#closing.signal.aborted) throw this.#explain(error);
        await pause(RETRY_MS, this.#closing.signal);
      }
    }
  }

  #explain(error: unknown): Error {
    const { stuck, unreachable } = this.#follower;
    return new Error(stuck ?? unreachable ?? `NATS did not confirm a write (${messageOf(error)}).`);
  }

  /** The first group to get through settles the one that was given up. As a `start`, it keeps the outage from counting as silence. */
  async #recover(): Promise<void> {
    const { signal } = this.#closing;
    while (this.stall.value && !signal.aborted) {
      await pause(RETRY_MS, signal);
      if (this.#follower.stuck || this.#follower.unreachable) continue;
      await this.#send([{ op: 'start', ticket: NO_TICKET, receivedAt: 0 }]).then(
        () => this.stall.next(undefined),
        () => {},
      );
    }
  }
}
