import { type ConnectorSettings, connectorType } from '../../connectors/connectors.js';
import { type ConnectorStatus, type Host, Supervisor } from '../../connectors/runtime/supervisor.js';
import { POSITIONS } from '../../events/commit/commit.js';
import type { Dependencies } from '../dependencies.js';

/** Starts and stops connectors to match the configuration. */
export class RunningConnectors {
  readonly #host: Host;
  /** Keyed by their settings as JSON, so that editing a connector restarts it. */
  readonly #running = new Map<string, Supervisor>();
  /** Keyed by name. An edited connector starts only after the old instance has committed its last position. */
  readonly #stopping = new Map<string, Promise<unknown>>();

  constructor({ configuration, pipeline, store, warn }: Dependencies) {
    this.#host = {
      warn,
      env: configuration.env,
      resolvePath: configuration.resolvePath,
      dataDirectory: configuration.dataDirectory,
      send: (batch) => pipeline.push(batch),
      position: (key) => store.state.get(POSITIONS, key),
      lastHeardAt: (source) => store.sources.get(source)?.lastReceivedAt,
    };
  }

  get statuses(): ConnectorStatus[] {
    return [...this.#running.values()].map(({ status }) => status);
  }

  match(configured: ConnectorSettings[], reason = 'The connector was changed or removed.'): void {
    const wanted = new Map(configured.map((settings) => [JSON.stringify(settings), settings]));
    for (const [key, supervisor] of this.#running) {
      if (wanted.has(key)) continue;
      const { name } = supervisor.status;
      this.#stopping.set(name, Promise.all([this.#stopping.get(name), supervisor.stop(reason)]));
      this.#running.delete(key);
    }
    for (const [key, settings] of wanted) if (!this.#running.has(key)) this.#running.set(key, this.#start(settings));
  }

  async stop(): Promise<void> {
    this.match([], 'The recorder was stopped.');
    await Promise.all(this.#stopping.values());
  }

  #start(settings: ConnectorSettings): Supervisor {
    const supervisor = new Supervisor(connectorType(settings.type), settings, this.#host);
    const predecessor = this.#stopping.get(settings.name);
    if (predecessor) void predecessor.then(() => supervisor.start());
    else supervisor.start();
    return supervisor;
  }
}
