import { setImmediate } from 'node:timers/promises';
import { ignoreElements, of, Subscription, tap } from 'rxjs';
import { AfterlogError } from '../common/errors.js';
import type { Configuration } from '../config/configuration.js';
import { JOURNAL_POSITION } from '../events/commit/commit.js';
import { Store } from '../store/store.js';
import type { Cluster } from './cluster.js';
import { Replica } from './replica.js';

/** A node opened without NATS refuses writes: the other nodes would never see them, and ids would diverge. */
function detached(store: Store, dataDirectory: string): Cluster {
  const error = `${dataDirectory} belongs to a cluster, and without NATS it can only be read. Serve it with --nats, or set nats.url.`;
  return {
    isDetached: true,
    status: { ready: false, error },
    journal: {
      node: dataDirectory,
      applier: new Replica(store),
      ready: () => setImmediate(),
      order: (groups, refuse) =>
        groups.pipe(
          tap((entries) => refuse(entries, new AfterlogError('invalid_config', error))),
          ignoreElements(),
        ),
    },
    catchUp: async () => {},
    confirmCaughtUp: async () => false,
    runsConnector: () => of(false),
    keepSnapshots: () => Subscription.EMPTY,
    close: async () => {},
  };
}

/** Opens the data directory's store, and its cluster if it belongs to one or is configured to join one. */
export async function openStore(configuration: Configuration): Promise<{ store: Store; cluster?: Cluster }> {
  const { dataDirectory, settings } = configuration;
  const open = () => Store.open(dataDirectory, settings.retention, settings.durability);
  if (settings.nats) {
    // Loaded here, so that one machine runs without any NATS code.
    const { joinCluster } = await import('./join.js');
    return joinCluster(settings.nats, configuration, await open(), open);
  }
  const store = await open();
  if (store.state.get(JOURNAL_POSITION, '')) return { store, cluster: detached(store, dataDirectory) };
  store.giveOwnIds();
  return { store };
}
