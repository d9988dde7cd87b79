import type { ConsumerMessages, JsMsg } from '@nats-io/jetstream';
import { EMPTY, filter, firstValueFrom, type MonoTypeOperatorFunction, Subject, takeUntil, timeout, timer } from 'rxjs';
import { pause, poll } from '../common/async.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import type { Store } from '../store/store.js';
import { positionIn, type StreamMessage } from './replica.js';
import { logIdOf, type StreamConnection } from './stream-connection.js';
import { fallenBehind, publishMarker, readGroup } from './wire.js';

const REFRESH_INTERVAL_MS = 1000;
const RETRY_MS = 250;
const CATCH_UP_MS = 2000;
/** How many messages to prefetch. Each can be a megabyte. */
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

/** Reads the stream in order and hands each message to the pipeline. */
export class StreamFollower {
  /** Each message that is to be applied. The next follows once this one is committed; one that fails comes again. */
  readonly messages = new Subject<Omit<StreamMessage, 'isLocal'>>();
  /** Why NATS cannot be reached, if it cannot. */
  unreachable: string | undefined = 'NATS has not answered yet.';
  /** Why the next message cannot be applied, if it cannot. */
  stuck: string | undefined;
  readonly #nats: StreamConnection;
  readonly #store: Store;
  readonly #advanced = new Subject<void>();
  readonly #stopping = new AbortController();
  #position: { seq: number; stampedAt: number };
  #head: number;
  #subscription: ConsumerMessages | undefined;
  #isApplying = false;
  #refresh: Promise<unknown> = Promise.resolve();
  #nextRefresh: Promise<boolean> | undefined;

  constructor(nats: StreamConnection, store: Store) {
    this.#nats = nats;
    this.#store = store;
    this.#position = positionIn(store);
    this.#head = this.seq;
  }

  get seq(): number {
    return this.#position.seq;
  }

  /** Messages that the stream is known to have and this node has not applied. */
  get lag(): number {
    return Math.max(0, this.#head - this.seq);
  }

  start(): void {
    const { signal } = this.#stopping;
    void poll(RETRY_MS, signal, () => this.#read().catch((error) => this.#noteFailure(error)));
    let overdueSeq = 0;
    void poll(REFRESH_INTERVAL_MS, signal, async () => {
      // A consumer stops without an error when its server dies. If a known message has not come, start a new one.
      if (overdueSeq === this.seq + 1 && !this.#isApplying) this.#subscription?.stop();
      await this.refresh();
      overdueSeq = this.lag > 0 ? this.seq + 1 : 0;
    });
  }

  stop(): void {
    this.#stopping.abort();
    this.#subscription?.stop();
    this.messages.complete();
    this.#advanced.complete();
  }

  /** Asks NATS where the stream ends. Callers share one request, but never one that began before their call. */
  refresh(): Promise<boolean> {
    this.#nextRefresh ??= this.#refresh.then(() => {
      this.#nextRefresh = undefined;
      const refresh = this.#fetchHead();
      this.#refresh = refresh;
      return refresh;
    });
    return this.#nextRefresh;
  }

  /** Waits briefly until this node has applied everything that any node has acknowledged. */
  async catchUp(): Promise<void> {
    if (this.unreachable || this.stuck || !(await this.refresh())) return;
    await this.#waitFor(this.#head, takeUntil(timer(CATCH_UP_MS)));
  }

  /** A leader that lost its quorum still answers reads for a while, so only a write proves where the stream ends. */
  async confirmCaughtUp(): Promise<boolean> {
    if (this.unreachable || this.stuck) return false;
    const seq = await publishMarker(this.#nats).catch(() => undefined);
    if (seq === undefined) return false;
    await this.#waitFor(seq, takeUntil(timer(CATCH_UP_MS)));
    return this.seq >= seq;
  }

  /** Waits until message `seq` is applied, giving up if no message is applied for `stallMs`. */
  reach(seq: number, stallMs: number): Promise<void> {
    this.#head = Math.max(this.#head, seq);
    return this.#waitFor(seq, timeout({ each: stallMs, with: () => EMPTY }));
  }

  async #waitFor(seq: number, limit: MonoTypeOperatorFunction<unknown>): Promise<void> {
    const isThere = () => this.seq >= seq;
    if (!isThere()) await firstValueFrom(this.#advanced.pipe(limit, filter(isThere)), { defaultValue: undefined });
  }

  async #fetchHead(): Promise<boolean> {
    const known = this.#head;
    try {
      const info = await this.#nats.info();
      if (logIdOf(info) !== this.#store.streamId) throw anotherLog();
      if (info.cluster && !info.cluster.leader) throw new Error('the stream has no leader');
      if (info.state.last_seq < known) throw lostMessages();
      this.#head = Math.max(this.#head, info.state.last_seq);
      if (info.state.first_seq > this.seq + 1) this.stuck = fallenBehind().message;
      this.unreachable = undefined;
    } catch (error) {
      this.unreachable = error instanceof AfterlogError ? error.message : `NATS does not answer (${messageOf(error)}).`;
      // Restart the consumer after an outage, so that the stream is checked against what was applied.
      this.#subscription?.stop();
    }
    return !this.unreachable;
  }

  async #read(): Promise<void> {
    if (!(await this.refresh())) return;
    const { client } = await this.#nats.clients();
    // NATS may place the consumer on a server that has just died. Then this times out, and the retry picks again.
    // It starts at the last applied message, to check that the stream still has the same message there.
    const consumer = await client.consumers.get(this.#nats.settings.stream, {
      opt_start_seq: Math.max(1, this.seq),
      inactive_threshold: 30_000,
    });
    const messages = await consumer.consume({ max_messages: MESSAGES_AHEAD });
    this.#subscription = messages;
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
    if (seq === this.seq && time.getTime() !== this.#position.stampedAt) throw lostMessages();
    if (seq <= this.seq) return;
    if (seq > this.seq + 1) throw fallenBehind();
    this.#isApplying = true;
    const group = await readGroup(this.#nats, message);
    await this.#store.backpressure();
    this.#stopping.signal.throwIfAborted();
    const position = { seq, stampedAt: time.getTime() };
    await new Promise<void>((onCommitted, onFailed) =>
      this.messages.next({ ...position, group, onCommitted, onFailed }),
    );
    this.#position = position;
    this.stuck = undefined;
    this.#isApplying = false;
    this.#advanced.next();
  }

  /** Reading restarts from the committed position, so a message that failed is never skipped. */
  async #noteFailure(error: unknown): Promise<void> {
    if (!(error instanceof AfterlogError) || error.code === 'upstream_failed') return;
    this.stuck = error.message;
    await pause(REFRESH_INTERVAL_MS, this.#stopping.signal);
  }
}
