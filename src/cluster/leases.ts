import { type KV, Kvm } from '@nats-io/kv';
import { distinctUntilChanged, Observable } from 'rxjs';
import { poll } from '../common/async.js';
import type { StreamConnection } from './stream-connection.js';

const RENEWALS_PER_TERM = 4;

/** One node's claim to one key. Each node times the lease on its own clock, so the clocks need not agree. */
class Lease {
  readonly #key: string;
  readonly #holder: string;
  readonly #termMs: number;
  #seen = { revision: 0, at: 0 };
  #renewedAt = Number.NEGATIVE_INFINITY;

  constructor(name: string, holder: string, termMs: number) {
    this.#key = Buffer.from(name).toString('base64url');
    this.#holder = holder;
    this.#termMs = termMs;
  }

  get isHeld(): boolean {
    return performance.now() - this.#renewedAt < this.#termMs;
  }

  /** Renews the lease, or takes it if it is free or its holder has not renewed it for a whole term. */
  async claim(bucket: KV): Promise<void> {
    const askedAt = performance.now();
    const entry = await bucket.get(this.#key);
    const revision = entry?.revision ?? 0;
    if (revision !== this.#seen.revision) this.#seen = { revision, at: performance.now() };
    const isAnothers = entry?.length && entry.string() !== this.#holder;
    if (isAnothers) this.#renewedAt = Number.NEGATIVE_INFINITY;
    if (isAnothers && askedAt - this.#seen.at < this.#termMs) return;
    this.#seen.revision = await bucket.put(this.#key, this.#holder, { previousSeq: revision });
    this.#renewedAt = askedAt;
  }

  async release(bucket: KV): Promise<void> {
    if (this.isHeld) await bucket.put(this.#key, '', { previousSeq: this.#seen.revision });
  }
}

/** Leases on work that only one node at a time may do, kept in JetStream's key-value store. */
export class Leases {
  readonly #nats: StreamConnection;
  readonly #holder: string;
  readonly #claims = new Set<Promise<void>>();
  #bucket: KV | undefined;

  constructor(nats: StreamConnection, holder: string) {
    this.#nats = nats;
    this.#holder = holder;
  }

  /** Resolves once the leases that were given up are free for others. */
  get released(): Promise<unknown> {
    return Promise.all(this.#claims);
  }

  /** While subscribed, competes for a lease and emits whether this node holds it. */
  held(name: string): Observable<boolean> {
    return new Observable<boolean>((subscriber) => {
      const leaving = new AbortController();
      const claim = this.#compete(name, leaving.signal, (isHeld) => subscriber.next(isHeld));
      this.#claims.add(claim);
      void claim.then(() => this.#claims.delete(claim));
      return () => leaving.abort();
    }).pipe(distinctUntilChanged());
  }

  /** Errors are ignored: a lease that cannot be renewed simply expires. */
  async #compete(name: string, signal: AbortSignal, tell: (isHeld: boolean) => void): Promise<void> {
    const { leaseMs } = this.#nats.settings;
    const lease = new Lease(name, this.#holder, leaseMs);
    tell(false);
    await poll(leaseMs / RENEWALS_PER_TERM, signal, async () => {
      await this.#open()
        .then((bucket) => lease.claim(bucket))
        .catch(() => {});
      tell(lease.isHeld);
    });
    if (this.#bucket) await lease.release(this.#bucket).catch(() => {});
  }

  async #open(): Promise<KV> {
    if (this.#bucket) return this.#bucket;
    const { config } = await this.#nats.info();
    const { client } = await this.#nats.clients();
    // Only the leader may answer, since a replica's reading can be stale.
    const options = { replicas: config.num_replicas, allow_direct: false };
    this.#bucket = await new Kvm(client).create(`${config.name}-leases`, options);
    return this.#bucket;
  }
}
