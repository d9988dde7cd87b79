import { setImmediate } from 'node:timers/promises';
import { type Observable, of, Subscription } from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import type { Configuration } from '../config/configuration.js';
import { JOURNAL_POSITION } from '../events/commit/commit.js';
import { type Journal, type JournalListener, refusals } from '../pipeline/journal.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import { Store } from '../store/store.js';

export interface ClusterStatus {
  /** Whether a load balancer should send this node requests. */
  ready: boolean;
  /** Messages of the stream that it has not applied. */
  lag?: number;
  stream?: string;
  appliedSeq?: number;
  error?: string;
}

/** What a recorder needs of the cluster that its data directory belongs to. */
export interface Cluster {
  readonly journal: Journal;
  readonly status: ClusterStatus;
  /** The directory was opened without NATS, and can only be read. */
  readonly isDetached?: boolean;
  /** Waits briefly for all that any node has acknowledged. */
  catchUp(): Promise<void>;
  /** The same at the cost of a write, but true only if it is all here now. */
  confirmCaughtUp(): Promise<boolean>;
  /** Competes for a connector while it is subscribed to, and tells whether this node is to run it. */
  runsConnector(name: string, pipeline: Pipeline): Observable<boolean>;
  keepSnapshots(warn: (message: string) => void): Subscription;
  close(): Promise<void>;
}

/** A write that the other nodes never saw would give this one different ids from then on. */
function detached(dataDirectory: string): Cluster {
  const error = `${dataDirectory} belongs to a cluster, and without NATS it can only be read. Serve it with --nats, or set nats.url.`;
  let listener: JournalListener | undefined;
  return {
    isDetached: true,
    status: { ready: false, error },
    journal: {
      node: dataDirectory,
      follow(given) {
        listener = given;
      },
      ready: () => setImmediate(),
      append: (group) => listener?.answer(refusals(group, new AfterlogError('invalid_config', error))),
    },
    catchUp: async () => {},
    confirmCaughtUp: async () => false,
    runsConnector: () => of(false),
    keepSnapshots: () => Subscription.EMPTY,
    close: async () => {},
  };
}

/** Opens the data directory's store, and its cluster if it has or is to join one. */
export async function openStore(configuration: Configuration): Promise<{ store: Store; cluster?: Cluster }> {
  const { dataDirectory, settings } = configuration;
  const open = () => Store.open(dataDirectory, settings.retention, settings.durability);
  if (settings.nats) {
    // Loaded here, so that one machine runs without any NATS code.
    const { joinCluster } = await import('./join.js');
    return joinCluster(settings.nats, configuration, await open(), open);
  }
  const store = await open();
  return { store, cluster: store.state.get(JOURNAL_POSITION, '') && detached(dataDirectory) };
}
