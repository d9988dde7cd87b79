import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, messageOf, quote } from '../common/errors.js';
import type { ClusterSettings } from '../config/cluster-settings.js';
import type { Configuration } from '../config/configuration.js';
import { Secrets } from '../connectors/runtime/secrets.js';
import { JOURNAL_POSITION } from '../events/commit/commit.js';
import { DATABASE_FILE, type Store } from '../store/store.js';
import { restoreSnapshot } from '../store/upkeep/snapshot.js';
import type { Cluster } from './cluster.js';
import { NatsCluster } from './nats-cluster.js';
import { Snapshots } from './snapshots.js';
import { logIdOf, StreamConnection } from './stream-connection.js';

/** Servers that started together with this node may still be electing a leader. */
const JOIN_TIMEOUTS = 4;
const RETRY_MS = 250;
const SETTLE_MS = 500;

async function findStartingPoint(nats: StreamConnection) {
  const { stream, timeoutMs } = nats.settings;
  for (const giveUpAt = performance.now() + JOIN_TIMEOUTS * timeoutMs; ; await setTimeout(RETRY_MS)) {
    try {
      let info = await nats.ensureStream();
      // Of nodes that create the stream at once, NATS may let the last replace the log's id that the first gave it.
      if (info.state.last_seq === 0) info = await setTimeout(SETTLE_MS).then(() => nats.info());
      const streamId = logIdOf(info);
      if (streamId) return { streamId, snapshot: await new Snapshots(nats).startingPoint(info) };
      throw new AfterlogError(
        'invalid_config',
        `The stream ${quote(stream)} is not Afterlog's. Choose another --stream.`,
      );
    } catch (error) {
      if (error instanceof AfterlogError) throw error;
      if (performance.now() < giveUpAt) continue;
      const remedy = 'Check that JetStream is on, has a quorum, and has room for nats.maxBytes and nats.replicas.';
      throw new AfterlogError(
        'unavailable',
        `Cannot open the stream ${quote(stream)} (${messageOf(error)}). ${remedy}`,
      );
    }
  }
}

/**
 * Takes ownership of `opened`: closes it on failure, and returns a reopened store if it had to be filled from a
 * snapshot.
 */
export async function joinCluster(
  settings: ClusterSettings,
  { dataDirectory, resolvePath, env }: Configuration,
  opened: Store,
  reopen: () => Promise<Store>,
): Promise<{ store: Store; cluster: Cluster }> {
  const nats = new StreamConnection(settings, { resolvePath, reveal: new Secrets(env).reveal });
  const asNode = (store: Store) => ({ store, cluster: new NatsCluster(nats, store, dataDirectory) });
  if (opened.state.get(JOURNAL_POSITION, '')) return asNode(opened);

  const isUsed = opened.lastId > 0 || opened.snapshot().state.length > 0;
  const refuse = async () => {
    const message = `${dataDirectory} holds one machine's log, which cannot join a cluster. Choose an empty --data; afterlog export and import carry events over.`;
    throw new AfterlogError('invalid_config', message);
  };
  try {
    const { streamId, snapshot } = await (isUsed ? refuse() : findStartingPoint(nats)).finally(() => opened.close());
    restoreSnapshot(join(dataDirectory, DATABASE_FILE), streamId, snapshot);
    return asNode(await reopen());
  } catch (error) {
    await nats.close();
    throw error;
  }
}
