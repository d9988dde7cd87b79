import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { BehaviorSubject, concatWith, defer, ignoreElements, map, merge, type Observable, tap } from 'rxjs';
import { pause } from '../common/async.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import type { Entry, Journal, Refuse } from '../pipeline/journal.js';
import type { Replica, StreamMessage } from './replica.js';
import type { StreamConnection } from './stream-connection.js';
import type { StreamFollower } from './stream-follower.js';
import { pack, publishGroup } from './wire.js';

const RETRY_MS = 250;
const NO_TICKET = 0;

/** The journal as a JetStream stream. A group is answered when it comes back from the stream and is committed here. */
export class NatsJournal implements Journal<StreamMessage> {
  readonly node: string;
  readonly applier: Replica;
  readonly writer = randomUUID();
  /** Set after a failed write, until one succeeds. Meanwhile groups are refused at once, with this reason. */
  readonly stall = new BehaviorSubject<string | undefined>(undefined);
  readonly #nats: StreamConnection;
  readonly #follower: StreamFollower;
  readonly #closing = new AbortController();
  #inFlight: Promise<void> = Promise.resolve();
  #lastSent = 0;
  #lastApplied = 0;

  constructor(node: string, nats: StreamConnection, follower: StreamFollower, applier: Replica) {
    this.applier = applier;
    this.node = node;
    this.#nats = nats;
    this.#follower = follower;
  }

  order(groups: Observable<Entry[]>, refuse: Refuse): Observable<StreamMessage> {
    const fromStream = this.#follower.messages.pipe(map((message) => this.#recogniseOwn(message)));
    const toStream = groups.pipe(
      tap({ subscribe: () => this.#follower.start(), next: (entries) => this.#append(entries, refuse) }),
      concatWith(defer(() => this.#close())),
      ignoreElements(),
    );
    return merge(fromStream, toStream);
  }

  /** One group is in flight at a time. That keeps this node's order, and lets the next gather what comes meanwhile. */
  ready(): Promise<unknown> {
    return this.#inFlight.then(() => setImmediate());
  }

  #recogniseOwn(message: Omit<StreamMessage, 'isLocal'>): StreamMessage {
    const { group } = message;
    if (group?.writer !== this.writer) return { ...message, isLocal: false };
    const onCommitted = () => {
      this.#lastApplied = Math.max(this.#lastApplied, group.number);
      message.onCommitted?.();
    };
    return { ...message, isLocal: true, onCommitted };
  }

  #append(group: Entry[], refuseEntries: Refuse): void {
    const refuse = (message: string) => refuseEntries(group, new AfterlogError('unavailable', message));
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

  async #close(): Promise<void> {
    await this.#inFlight;
    this.#closing.abort();
    this.#follower.stop();
  }

  async #send(entries: Entry[]): Promise<void> {
    const { timeoutMs } = this.#nats.settings;
    const number = ++this.#lastSent;
    const packed = await pack({ writer: this.writer, number, entries });
    const giveUpAt = performance.now() + timeoutMs;
    while (this.#lastApplied < number) {
      try {
        // Nothing may be written to a stream that is not known to be this log's.
        if (this.#follower.unreachable && !(await this.#follower.refresh()))
          throw new Error(this.#follower.unreachable);
        await this.#follower.reach(await publishGroup(this.#nats, packed), timeoutMs);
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

  /**
   * Sends `start` commands until one is applied. Its higher number stops the abandoned group from being applied later,
   * and as a `start` it keeps the outage from counting as the sources' silence.
   */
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
