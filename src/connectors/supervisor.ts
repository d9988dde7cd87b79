import { setTimeout } from 'node:timers/promises';
import { Observable } from 'rxjs';
import type { Delivery } from '../events/batch.js';
import { AfterlogError, messageOf } from '../events/errors.js';
import type { Connector, Intake, Session } from './connector.js';
import { patiently } from './patience.js';

export interface ConnectorStatus {
  name: string;
  type: string;
  connected: boolean;
  lastError?: string;
}

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15_000;

/** Keeps one connector running for as long as its deliveries are subscribed to. */
export class Supervisor {
  readonly status: ConnectorStatus;
  readonly deliveries: Observable<Delivery>;
  readonly #connector: Connector;
  readonly #warn: (message: string) => void;
  #retryMs = FIRST_RETRY_MS;

  constructor(connector: Connector, position: Intake['position'], warn: (message: string) => void) {
    this.#connector = connector;
    this.#warn = warn;
    this.status = { name: connector.name, type: connector.type, connected: false };
    this.deliveries = new Observable((subscriber) => {
      const stop = new AbortController();
      const send: Intake['send'] = (batch) =>
        new Promise((accept, refuse) => {
          if (subscriber.closed) refuse(new AfterlogError('cancelled', 'The connector was stopped.'));
          else subscriber.next({ batch, accept, refuse });
        });
      void this.#keepRunning({ send: patiently(send), position }, stop.signal);
      return () => stop.abort();
    });
  }

  async #keepRunning(intake: Intake, signal: AbortSignal): Promise<void> {
    const session: Session = {
      ...intake,
      signal,
      up: () => {
        this.status.connected = true;
        this.#retryMs = FIRST_RETRY_MS;
      },
      down: (reason) => {
        this.status.connected = false;
        this.#report(reason);
      },
      warn: (message) => this.#report(message),
    };
    while (!signal.aborted) {
      try {
        await this.#connector.run(session);
      } catch (error) {
        if (!signal.aborted) session.down(messageOf(error));
      }
      await setTimeout(this.#retryMs, undefined, { signal }).catch(() => {});
      this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    }
  }

  #report(message: string): void {
    if (message !== this.status.lastError) this.#warn(`${this.status.name}: ${message}`);
    this.status.lastError = message;
  }
}
