import { randomBytes } from 'node:crypto';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  type StreamInfo,
} from '@nats-io/jetstream';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import { AfterlogError } from '../common/errors.js';
import { DAY_MS } from '../common/limits.js';
import type { ClusterSettings } from '../config/cluster-settings.js';
import { connectNats, type Lender } from '../connectors/nats/connect.js';

interface Clients {
  connection: NatsConnection;
  client: JetStreamClient;
  manager: JetStreamManager;
}

/** A request sent during a change of leader is never answered, so time out early and retry. */
const REQUEST_MS = 2000;

const isMissing = (error: unknown) =>
  error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound;

/** The log's id is kept in the stream's description, so a deleted and recreated stream is recognised as another. */
export const logIdOf = ({ config }: StreamInfo) => /^Afterlog log (\w+)$/.exec(config.description ?? '')?.[1];

/** The connection to a cluster's stream. It connects on first use, so that a node can start while NATS is down. */
export class StreamConnection {
  readonly settings: ClusterSettings;
  readonly #context: Lender;
  #clients: Promise<Clients> | undefined;
  #isClosed = false;

  constructor(settings: ClusterSettings, context: Lender) {
    this.settings = settings;
    this.#context = context;
  }

  subject(leaf: 'group' | 'part' | '*'): string {
    return `afterlog.${this.settings.stream}.${leaf}`;
  }

  clients(): Promise<Clients> {
    if (this.#isClosed) return Promise.reject(new AfterlogError('unavailable', 'The recorder is stopping.'));
    this.#clients ??= this.#connect().catch((error) => {
      this.#clients = undefined;
      throw error;
    });
    return this.#clients;
  }

  async info(): Promise<StreamInfo> {
    return (await this.clients()).manager.streams.info(this.settings.stream);
  }

  /** Creates the stream if this is the first node. */
  async ensureStream(): Promise<StreamInfo> {
    const { stream, replicas, maxAgeDays, maxBytes } = this.settings;
    const { connection, manager } = await this.clients();
    try {
      return await this.info();
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
    return manager.streams.add({
      name: stream,
      description: `Afterlog log ${randomBytes(16).toString('hex')}`,
      subjects: [this.subject('*')],
      num_replicas: replicas ?? (connection.info?.cluster ? 3 : 1),
      max_age: nanos(Math.round(maxAgeDays * DAY_MS)),
      max_bytes: maxBytes,
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const clients = await this.#clients?.catch(() => undefined);
    await clients?.connection.close();
  }

  async #connect(): Promise<Clients> {
    const options = { maxReconnectAttempts: -1, reconnectTimeWait: 250, ignoreAuthErrorAbort: true };
    const connection = await connectNats(this.settings, this.#context, options);
    void connection.closed().then(() => {
      this.#clients = undefined;
    });
    const manager = await jetstreamManager(connection, { checkAPI: false, timeout: REQUEST_MS });
    return { connection, manager, client: manager.jetstream() };
  }
}
