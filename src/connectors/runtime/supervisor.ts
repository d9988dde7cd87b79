import { setMaxListeners } from 'node:events';
import { pause } from '../../common/async.js';
import { AfterlogError, messageOf } from '../../common/errors.js';
import type { CommonSettings, ConnectorSession, ConnectorType, Run } from '../connector.js';
import { Backoff } from './backoff.js';
import { Outages } from './outages.js';
import { Outbox, type Parcel } from './outbox.js';
import { Secrets } from './secrets.js';

export interface ConnectorStatus extends CommonSettings {
  connected: boolean;
  lastError?: string;
}

/** What a supervisor needs of the recorder. */
export interface Host extends Pick<ConnectorSession, 'send' | 'position' | 'resolvePath' | 'warn'> {
  env: NodeJS.ProcessEnv;
  /** When the source's last event was stored. */
  lastHeardAt(source: string): number | undefined;
}

/** A source's own words can end up in a message. */
const LONGEST_MESSAGE = 500;

/** Keeps one connector running, and its outages on record. */
export class Supervisor {
  readonly status: ConnectorStatus;
  readonly #run: Run;
  readonly #host: Host;
  readonly #positionKey: string;
  readonly #outbox: Outbox;
  readonly #outages: Outages;
  readonly #secrets: Secrets;
  readonly #backoff = new Backoff();
  readonly #stopping = new AbortController();
  readonly #skipped: string[] = [];
  /** Words the outage that is going on. It is noted again at its end, in case a failing store was its cause. */
  #outage: (() => Parcel | undefined) | undefined;
  #connectedAt = 0;
  #heardAt = 0;

  constructor(type: ConnectorType, settings: CommonSettings, host: Host) {
    const { name } = settings;
    this.status = { name, type: type.type, connected: false };
    this.#run = type.create(settings);
    this.#host = host;
    this.#secrets = new Secrets(host.env);
    this.#positionKey = JSON.stringify(['connector', type.type, name]);
    this.#outbox = new Outbox(name, host, this.#secrets);
    this.#outages = new Outages(name, type.continuity, host.position);
  }

  /** Starts the connector, unless `stop` has already been called. */
  start(): void {
    void this.#keepRunning();
  }

  /** Resolves once all that the connector had taken in is committed, and its going is on record. */
  async stop(reason: string): Promise<void> {
    this.#stopping.abort();
    const now = Date.now();
    if (this.status.connected) this.#note(() => this.#outages.leave(reason, now));
    await this.#outbox.idle;
  }

  async #keepRunning(): Promise<void> {
    const { signal } = this.#stopping;
    if (signal.aborted) return;
    const lastHeardAt = this.#host.lastHeardAt(this.status.name) ?? 0;
    this.#note(() => this.#outages.leave('The recorder ended without warning.', lastHeardAt));
    while (!signal.aborted) {
      const reason = await this.#runOnce();
      if (signal.aborted) return;
      this.#down(reason);
      await this.#outbox.idle;
      await pause(this.#backoff.nextMs(), signal);
    }
  }

  /** Resolves with why the run ended. */
  async #runOnce(): Promise<string> {
    const run = new AbortController();
    const closed = new AbortController();
    const end = () => {
      run.abort(new AfterlogError('cancelled', 'The connector was stopped.'));
      closed.abort(run.signal.reason);
    };
    this.#stopping.signal.addEventListener('abort', end, { signal: run.signal });
    setMaxListeners(0, run.signal);
    try {
      await this.#run(this.#session(run.signal, closed.signal));
      return 'The source closed the connection.';
    } catch (error) {
      return messageOf(error);
    } finally {
      end();
    }
  }

  /** A session that has ended is deaf, so that what is left of its run cannot disturb the next. */
  #session(signal: AbortSignal, closed: AbortSignal): ConnectorSession {
    const { position, resolvePath } = this.#host;
    const unlessEnded =
      <Args extends unknown[]>(act: (...args: Args) => void) =>
      (...args: Args) => {
        if (!signal.aborted) act(...args);
      };
    return {
      signal,
      position,
      resolvePath,
      reveal: this.#secrets.reveal,
      saved: () => position(this.#positionKey)?.value,
      send: async (batch) => {
        signal.throwIfAborted();
        return this.#outbox.send(batch);
      },
      record: async (events, { position: value, ...flags } = {}) => {
        closed.throwIfAborted();
        this.#heardAt = Date.now();
        if (events.length === 0 && value === undefined && !flags.problems?.length) return;
        const parcel = { ...flags, events, position: value === undefined ? value : { key: this.#positionKey, value } };
        await this.#outbox.post(() => parcel);
      },
      up: unlessEnded(() => this.#up()),
      down: unlessEnded((reason: string) => this.#down(reason)),
      skip: unlessEnded((problem: string) => this.#skip(problem)),
      warn: unlessEnded((message: string) => this.#report(message)),
    };
  }

  #up(): void {
    const now = Date.now();
    this.#heardAt = now;
    if (this.status.connected) return;
    this.#connectedAt = now;
    Object.assign(this.status, { connected: true, lastError: undefined });
    const outage = this.#outage;
    this.#outage = undefined;
    if (outage) {
      this.#outbox.post(outage).catch(() => {
        this.#outage = outage;
      });
    }
    this.#note(() => this.#outages.up(now));
  }

  /** The outage is dated from the last sign of life, since a dead peer is noticed only later. */
  #down(reason: string): void {
    const heardAt = this.#heardAt;
    if (this.status.connected) this.#backoff.connectionEnded(Date.now() - this.#connectedAt);
    this.status.connected = false;
    const told = this.#report(reason);
    this.#outage ??= () => this.#outages.down(told, heardAt);
    this.#note(this.#outage);
  }

  /** Problems that come together are committed together. */
  #skip(problem: string): void {
    if (this.#skipped.push(this.#presentable(problem)) > 1) return;
    this.#note(() => ({ events: [], problems: this.#skipped.splice(0) }));
  }

  #note(pack: () => Parcel | undefined): void {
    this.#outbox.post(pack).catch((error) => {
      if (!this.#stopping.signal.aborted) this.#report(messageOf(error));
    });
  }

  #report(message: string): string {
    const told = this.#presentable(message);
    if (told !== this.status.lastError) this.#host.warn(`${this.status.name}: ${told}`);
    this.status.lastError = told;
    return told;
  }

  #presentable(message: string): string {
    return this.#secrets.redact(message).slice(0, LONGEST_MESSAGE);
  }
}
