import { setMaxListeners } from 'node:events';
import { ZodError } from 'zod';
import { pause } from '../../common/async.js';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { describeIssues } from '../../common/schemas.js';
import type { Batch, Receipt } from '../../events/commit/batch.js';
import type { CommonSettings, ConnectorSession, ConnectorType, Run } from '../connector.js';
import { Backoff } from './backoff.js';
import { Outages } from './outages.js';
import { type ConnectorBatch, Outbox } from './outbox.js';
import { Secrets } from './secrets.js';

export interface ConnectorStatus extends CommonSettings {
  connected: boolean;
  /** The last contact with a source that is down, or the first attempt if there has been none. */
  downSince?: number;
  lastError?: string;
  /** How many pieces of input were rejected since the last good one. */
  rejectedInARow: number;
}

export interface Host extends Pick<ConnectorSession, 'send' | 'position' | 'resolvePath' | 'dataDirectory' | 'warn'> {
  env: NodeJS.ProcessEnv;
  /** When the source's last event was stored. */
  lastHeardAt(source: string): number | undefined;
}

/** Messages can quote text from the source, which may be of any length. */
const MAX_MESSAGE_LENGTH = 500;

function whyUnusable(error: unknown): string {
  // The parser's message would quote the text, which may be private.
  if (error instanceof SyntaxError) return 'it is not JSON';
  return error instanceof ZodError ? describeIssues(error, 1) : messageOf(error);
}

/** Runs one connector, restarts it when it fails, and records its outages. */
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
  /**
   * Builds the current outage's `source_down` batch. It is sent again on reconnection, because the first attempt fails
   * if the store itself caused the outage.
   */
  #outage: (() => ConnectorBatch | undefined) | undefined;
  #connectedAt = 0;
  #heardAt = 0;

  constructor(type: ConnectorType, settings: CommonSettings, host: Host) {
    const { name } = settings;
    this.status = { name, type: type.type, connected: false, rejectedInARow: 0 };
    this.#run = type.create(settings);
    this.#host = host;
    this.#secrets = new Secrets(host.env);
    this.#positionKey = JSON.stringify(['connector', type.type, name]);
    this.#outbox = new Outbox(name, { position: host.position, send: (batch) => this.#send(batch) }, this.#secrets);
    this.#outages = new Outages(name, type.continuity, host.position);
  }

  /** Starts the connector, unless `stop` has already been called. */
  start(): void {
    void this.#keepRunning();
  }

  /** Resolves once the connector's pending events and its `source_down` event are committed. */
  async stop(reason: string): Promise<void> {
    this.#stopping.abort();
    const now = Date.now();
    if (this.status.connected) this.#sendInBackground(() => this.#outages.recorderDown(reason, now));
    await this.#outbox.idle;
  }

  async #keepRunning(): Promise<void> {
    const { signal } = this.#stopping;
    if (signal.aborted) return;
    const lastHeardAt = this.#host.lastHeardAt(this.status.name) ?? 0;
    this.#sendInBackground(() => this.#outages.recorderDown('The recorder ended without warning.', lastHeardAt));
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

  /**
   * Calls on an ended session are ignored or rejected, so that leftover callbacks cannot disturb the next run. `closed`
   * aborts just after `signal`, which lets abort listeners on `signal` still call `record`.
   */
  #session(signal: AbortSignal, closed: AbortSignal): ConnectorSession {
    const { position, resolvePath, dataDirectory } = this.#host;
    const unlessEnded =
      <Args extends unknown[]>(callback: (...args: Args) => void) =>
      (...args: Args) => {
        if (!signal.aborted) callback(...args);
      };
    const skip = unlessEnded((problem: string) => this.#skip(problem));
    return {
      signal,
      position,
      resolvePath,
      dataDirectory,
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
        const batch = { ...flags, events, position: value === undefined ? value : { key: this.#positionKey, value } };
        await this.#outbox.enqueue(() => batch);
      },
      up: unlessEnded(() => this.#up()),
      down: unlessEnded((reason: string) => this.#down(reason)),
      skip,
      attempt(what, step) {
        try {
          return step();
        } catch (error) {
          skip(`${what} was skipped: ${whyUnusable(error)}.`);
          return [];
        }
      },
      warn: unlessEnded((message: string) => this.#report(message)),
      clearWarning: unlessEnded(() => {
        if (this.status.connected) this.status.lastError = undefined;
      }),
    };
  }

  async #send(batch: Batch): Promise<Receipt> {
    const receipt = await this.#host.send(batch);
    if (receipt.stored + receipt.throttled > 0) this.status.rejectedInARow = 0;
    else this.status.rejectedInARow += (batch.problems?.length ?? 0) + receipt.rejected.length;
    return receipt;
  }

  #up(): void {
    const now = Date.now();
    this.#heardAt = now;
    if (this.status.connected) return;
    this.#connectedAt = now;
    Object.assign(this.status, { connected: true, downSince: undefined, lastError: undefined });
    const outage = this.#outage;
    this.#outage = undefined;
    if (outage) {
      this.#outbox.enqueue(outage).catch(() => {
        this.#outage = outage;
      });
    }
    this.#sendInBackground(() => this.#outages.up(now));
  }

  /** The outage starts at the last contact with the source, because a dead connection is only noticed later. */
  #down(reason: string): void {
    const heardAt = this.#heardAt;
    if (this.status.connected) this.#backoff.connectionEnded(Date.now() - this.#connectedAt);
    this.status.connected = false;
    this.status.downSince ??= heardAt || (this.#outages.downSince ?? Date.now());
    const shown = this.#report(reason);
    this.#outage ??= () => this.#outages.down(shown, heardAt);
    this.#sendInBackground(this.#outage);
  }

  /** Problems reported before the outbox reaches the first of them share one batch. */
  #skip(problem: string): void {
    if (this.#skipped.push(this.#sanitize(problem)) > 1) return;
    this.#sendInBackground(() => ({ events: [], problems: this.#skipped.splice(0) }));
  }

  #sendInBackground(build: () => ConnectorBatch | undefined): void {
    this.#outbox.enqueue(build).catch((error) => {
      if (!this.#stopping.signal.aborted) this.#report(messageOf(error));
    });
  }

  #report(message: string): string {
    const shown = this.#sanitize(message);
    if (shown !== this.status.lastError) this.#host.warn(`${this.status.name}: ${shown}`);
    this.status.lastError = shown;
    return shown;
  }

  #sanitize(message: string): string {
    return this.#secrets.redact(message).slice(0, MAX_MESSAGE_LENGTH);
  }
}
