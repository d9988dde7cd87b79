import type { Subscription } from 'rxjs';
import { type ConnectorSettings, createConnector } from '../connectors/connectors.js';
import { type ConnectorStatus, Supervisor } from '../connectors/supervisor.js';
import { POSITIONS } from '../events/commit.js';
import type { Parts } from './parts.js';

/** Keeps the connectors that run the same as those that are configured. */
export class RunningConnectors {
  readonly #parts: Parts;
  /** By their settings as JSON, so that an edited connector is a new one. */
  readonly #running = new Map<string, { status: ConnectorStatus; subscription: Subscription }>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get statuses(): ConnectorStatus[] {
    return [...this.#running.values()].map(({ status }) => status);
  }

  match(configured: ConnectorSettings[]): void {
    const { configuration, store, pipeline, warn } = this.#parts;
    const wanted = new Map(configured.map((settings) => [JSON.stringify(settings), settings]));
    for (const [key, { subscription }] of this.#running) {
      if (wanted.has(key)) continue;
      subscription.unsubscribe();
      this.#running.delete(key);
    }
    for (const [key, settings] of wanted) {
      if (this.#running.has(key)) continue;
      const connector = createConnector(settings, configuration.resolvePath);
      const { status, deliveries } = new Supervisor(connector, (name) => store.state.get(POSITIONS, name), warn);
      this.#running.set(key, { status, subscription: deliveries.subscribe((delivery) => pipeline.deliver(delivery)) });
    }
  }
}
