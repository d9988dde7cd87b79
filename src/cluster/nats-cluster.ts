import { hostname } from 'node:os';
import {
  combineLatest,
  defer,
  distinctUntilChanged,
  EMPTY,
  exhaustMap,
  map,
  type Observable,
  of,
  retry,
  type Subscription,
  startWith,
  switchMap,
  timer,
} from 'rxjs';
import { messageOf } from '../common/errors.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { Store } from '../store/store.js';
import type { Cluster, ClusterStatus } from './cluster.js';
import { Leases } from './leases.js';
import { NatsJournal } from './nats-journal.js';
import { CONNECTOR_WRITERS, Replica } from './replica.js';
import { Snapshots } from './snapshots.js';
import type { StreamConnection } from './stream-connection.js';
import { StreamFollower } from './stream-follower.js';

/** A node that is further behind than this many messages should be given no requests. */
const READY_LAG = 100;
const RETRY_MS = 1000;

/** This recorder as one node of a cluster. */
export class NatsCluster implements Cluster {
  readonly journal: NatsJournal;
  readonly #nats: StreamConnection;
  readonly #store: Store;
  readonly #follower: StreamFollower;
  readonly #leases: Leases;

  constructor(nats: StreamConnection, store: Store, dataDirectory: string) {
    this.#nats = nats;
    this.#store = store;
    this.#follower = new StreamFollower(nats, store);
    this.journal = new NatsJournal(`${hostname()}:${dataDirectory}`, nats, this.#follower, new Replica(store));
    this.#leases = new Leases(nats, this.journal.writer);
  }

  get status(): ClusterStatus {
    const { stuck, unreachable, lag, seq } = this.#follower;
    const error = stuck ?? unreachable ?? this.journal.stall.value;
    return { ready: !error && lag <= READY_LAG, lag, stream: this.#nats.settings.stream, appliedSeq: seq, error };
  }

  catchUp(): Promise<void> {
    return this.#follower.catchUp();
  }

  confirmCaughtUp(): Promise<boolean> {
    return this.#follower.confirmCaughtUp();
  }

  runsConnector(name: string, pipeline: Pipeline): Observable<boolean> {
    const input = `connector:${name}`;
    // Once this command is applied, the previous holder can store nothing more, so the connector's position is final.
    const takeOver = defer(() =>
      pipeline.command({ op: 'set', space: CONNECTOR_WRITERS.name, key: input, value: this.journal.writer }),
    ).pipe(
      retry({ delay: RETRY_MS }),
      map(() => true),
      startWith(false),
    );
    return this.#holding(input).pipe(
      switchMap((isHeld) => (isHeld ? takeOver : of(false))),
      distinctUntilChanged(),
    );
  }

  keepSnapshots(warn: (message: string) => void): Subscription {
    const snapshots = new Snapshots(this.#nats);
    const attempt = () => snapshots.takeIfDue(this.#store).then(() => undefined, messageOf);
    return this.#holding('snapshots')
      .pipe(
        switchMap((isHeld) => (isHeld ? timer(0, RETRY_MS) : EMPTY)),
        exhaustMap(attempt),
        distinctUntilChanged(),
      )
      .subscribe((failure) => failure && warn(`A snapshot failed, and will be tried again: ${failure}`));
  }

  async close(): Promise<void> {
    await this.#leases.released;
    await this.#nats.close();
  }

  /** Emits whether this node holds a lease. It gives the lease up while it cannot write, for another node to take. */
  #holding(name: string): Observable<boolean> {
    return combineLatest([this.journal.stall, timer(0, RETRY_MS)]).pipe(
      map(([stall]) => !(stall ?? this.#follower.stuck)),
      distinctUntilChanged(),
      switchMap((canWrite) => (canWrite ? this.#leases.held(name) : of(false))),
      startWith(false),
    );
  }
}
