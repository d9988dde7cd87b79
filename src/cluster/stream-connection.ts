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

interface Session {
  connection: NatsConnection;
  client: JetStreamClient;
  manager: JetStreamManager;
}

/** A request that a change of leader swallowed is never answered, so it is better asked again than waited for. */
const REQUEST_MS = 2000;

const isMissing = (error: unknown) =>
  error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound;

/** A stream's description names its log, so one that was deleted and made again is not mistaken for it. */
export const logIdOf = ({ config }: StreamInfo) => /^Afterlog log (\w+)$/.exec(config.description ?? '')?.[1];

/** The way to one cluster's stream. It connects on first use, so that a node can start while NATS is away. */
export class StreamConnection {
  readonly settings: ClusterSettings;
  readonly #lender: Lender;
  #session: Promise<Session> | undefined;
  #isClosed = false;

  constructor(settings: ClusterSettings, lender: Lender) {
    this.settings = settings;
    this.#lender = lender;
  }

  subject(leaf: 'group' | 'part' | '*'): string {
    return `afterlog.${this.settings.stream}.${leaf}`;
  }

  session(): Promise<Session> {
    if (this.#isClosed) return Promise.reject(new AfterlogError('unavailable', 'The recorder is stopping.'));
    this.#session ??= this.#connect().catch((error) => {
      this.#session = undefined;
      throw error;
    });
    return this.#session;
  }

  async info(): Promise<StreamInfo> {
    return (await this.session()).manager.streams.info(this.settings.stream);
  }

  /** Creates the stream if this is the first node. */
  async ensureStream(): Promise<StreamInfo> {
    const { stream, replicas, maxAgeDays, maxBytes } = this.settings;
    const { connection, manager } = await this.session();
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
    const session = await this.#session?.catch(() => undefined);
    await session?.connection.close();
  }

  async #connect(): Promise<Session> {
    const options = { maxReconnectAttempts: -1, reconnectTimeWait: 250, ignoreAuthErrorAbort: true };
    const connection = await connectNats(this.settings, this.#lender, options);
    void connection.closed().then(() => {
      this.#session = undefined;
    });
    const manager = await jetstreamManager(connection, { checkAPI: false, timeout: REQUEST_MS });
    return { connection, manager, client: manager.jetstream() };
  }
}
