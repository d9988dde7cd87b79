import type { ConsumerMessages, JsMsg } from '@nats-io/jetstream';
import { EMPTY, filter, firstValueFrom, type MonoTypeOperatorFunction, Subject, takeUntil, timeout, timer } from 'rxjs';
import { pause, poll } from '../common/async.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import type { Store } from '../store/store.js';
import { type Applied, type Group, Replica } from './replica.js';
import { logIdOf, type StreamConnection } from './stream-connection.js';
import { fallenBehind, publishMarker, readGroup } from './wire.js';

const LOOK_INTERVAL_MS = 1000;
const RETRY_MS = 250;
const CATCH_UP_MS = 2000;
/** Each may be a megabyte. */
const MESSAGES_AHEAD = 64;

const anotherLog = () =>
  new AfterlogError(
    'stream_changed',
    'The stream holds another log than this data directory. Check --stream and --data.',
  );
const lostMessages = () =>
  new AfterlogError(
    'stream_changed',
    'The stream lacks messages that it had confirmed. If that lasts, export from this node and start it on an empty data directory.',
  );

/** Keeps this node's store up with the stream. */
export class StreamFollower {
  /** Each message, once it is committed. */
  readonly applied = new Subject<Applied & { group?: Group }>();
  /** Why the stream cannot be asked, while it cannot. */
  unreachable: string | undefined = 'NATS has not answered yet.';
  /** Why the next message cannot be applied, until it is. */
  stuck: string | undefined;
  readonly #link: StreamConnection;
  readonly #store: Store;
  readonly #replica: Replica;
  readonly #stopping = new AbortController();
  #head: number;
  #messages: ConsumerMessages | undefined;
  #isApplying = false;
  #look: Promise<unknown> = Promise.resolve();
  #nextLook: Promise<boolean> | undefined;

  constructor(link: StreamConnection, store: Store) {
    this.#link = link;
    this.#store = store;
    this.#replica = new Replica(store);
    this.#head = this.seq;
  }

  get seq(): number {
    return this.#replica.place.seq;
  }

  /** Messages that the stream is known to have and this node has not applied. */
  get lag(): number {
    return Math.max(0, this.#head - this.seq);
  }

  start(): void {
    const { signal } = this.#stopping;
    void poll(RETRY_MS, signal, () => this.#read().catch((error) => this.#noteFailure(error)));
    let owedSeq = 0;
    void poll(LOOK_INTERVAL_MS, signal, async () => {
      // A consumer dies silently with the server that held it.
      if (owedSeq === this.seq + 1 && !this.#isApplying) this.#messages?.stop();
      await this.look();
      owedSeq = this.lag > 0 ? this.seq + 1 : 0;
    });
  }

  stop(): void {
    this.#stopping.abort();
    this.#messages?.stop();
    this.applied.complete();
  }

  /** Asks where the stream ends. Callers share a question, but never one that was asked before they came. */
  look(): Promise<boolean> {
    this.#nextLook ??= this.#look.then(() => {
      this.#nextLook = undefined;
      const look = this.#ask();
      this.#look = look;
      return look;
    });
    return this.#nextLook;
  }

  /** Waits briefly for all that any node has acknowledged. */
  async catchUp(): Promise<void> {
    if (this.unreachable || this.stuck || !(await this.look())) return;
    await this.#waitFor(this.#head, takeUntil(timer(CATCH_UP_MS)));
  }

  /** A leader that has lost its quorum answers questions for a while yet, so only a write proves where the stream ends. */
  async confirmCaughtUp(): Promise<boolean> {
    if (this.unreachable || this.stuck) return false;
    const seq = await publishMarker(this.#link).catch(() => undefined);
    if (seq === undefined) return false;
    await this.#waitFor(seq, takeUntil(timer(CATCH_UP_MS)));
    return this.seq >= seq;
  }

  /** Waits for a message for as long as this node keeps getting closer to it. */
  reach(seq: number, patienceMs: number): Promise<void> {
    this.#head = Math.max(this.#head, seq);
    return this.#waitFor(seq, timeout({ each: patienceMs, with: () => EMPTY }));
  }

  async #waitFor(seq: number, limit: MonoTypeOperatorFunction<unknown>): Promise<void> {
    const isThere = () => this.seq >= seq;
    if (!isThere()) await firstValueFrom(this.applied.pipe(limit, filter(isThere)), { defaultValue: undefined });
  }

  async #ask(): Promise<boolean> {
    const known = this.#head;
    try {
      const info = await this.#link.info();
      if (logIdOf(info) !== this.#store.streamId) throw anotherLog();
      if (info.cluster && !info.cluster.leader) throw new Error('the stream has no leader');
      if (info.state.last_seq < known) throw lostMessages();
      this.#head = Math.max(this.#head, info.state.last_seq);
      if (info.state.first_seq > this.seq + 1) this.stuck = fallenBehind().message;
      this.unreachable = undefined;
    } catch (error) {
      this.unreachable = error instanceof AfterlogError ? error.message : `NATS does not answer (${messageOf(error)}).`;
      // What comes back after an outage must be checked against what was applied.
      this.#messages?.stop();
    }
    return !this.unreachable;
  }

  async #read(): Promise<void> {
    if (!(await this.look())) return;
    const { client } = await this.#link.session();
    // NATS may place the consumer on a server that has just died. Then this times out, and the next try draws again.
    // It starts at the last message that was applied, to see that the stream still has the same one there.
    const consumer = await client.consumers.get(this.#link.settings.stream, {
      opt_start_seq: Math.max(1, this.seq),
      inactive_threshold: 30_000,
    });
    const messages = await consumer.consume({ max_messages: MESSAGES_AHEAD });
    this.#messages = messages;
    try {
      if (this.#stopping.signal.aborted) return;
      for await (const message of messages) await this.#take(message);
    } finally {
      this.#isApplying = false;
      messages.stop();
      consumer.delete().catch(() => {});
    }
  }

  async #take(message: JsMsg): Promise<void> {
    const { seq, time } = message;
    if (seq === this.seq && time.getTime() !== this.#replica.place.stampedAt) throw lostMessages();
    if (seq <= this.seq) return;
    if (seq > this.seq + 1) throw fallenBehind();
    this.#isApplying = true;
    const group = await readGroup(this.#link, message);
    await this.#store.backpressure();
    this.#stopping.signal.throwIfAborted();
    const applied = this.#replica.take(seq, time.getTime(), group);
    this.stuck = undefined;
    this.#isApplying = false;
    this.applied.next({ ...applied, group });
  }

  /** Reading starts again from the committed place, so a message that failed is never skipped. */
  async #noteFailure(error: unknown): Promise<void> {
    if (!(error instanceof AfterlogError) || error.code === 'upstream_failed') return;
    this.stuck = error.message;
    await pause(LOOK_INTERVAL_MS, this.#stopping.signal);
  }
}
