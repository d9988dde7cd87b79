import type { z } from 'zod';
import { freeName } from '../common/text.js';
import type { Batch, Receipt } from '../events/commit/batch.js';
import type { SavedPosition } from '../events/commit/commit.js';
import type { EventInput } from '../events/event.js';
import type { Payloads } from '../events/payloads.js';
import type { Secret } from './runtime/secrets.js';

/** What a connector or an import needs from the pipeline: sending batches and reading saved positions. */
export interface Intake {
  /** Resolves once the batch is committed, so awaiting it applies backpressure to the sender. */
  send(batch: Batch): Promise<Receipt>;
  position(key: string): SavedPosition | undefined;
}

/** The services that a connector gets both when it runs and when it is probed. */
export interface ConnectorContext {
  /** Aborts when the run ends, for whatever reason. Tie sockets, requests and timers to it. */
  readonly signal: AbortSignal;
  /** Resolves a path relative to the configuration file. */
  resolvePath(path: string): string;
  /** Holds the user's own format files. */
  readonly dataDirectory: string;
  /** Returns a secret's text. From then on, that text is redacted from the connector's events and messages. */
  reveal(secret: Secret): string;
}

export interface RecordOptions extends Pick<Batch, 'imported' | 'problems' | 'draining'> {
  /** Plain JSON that is committed with the events. `ConnectorSession.saved` returns it from then on. */
  position?: unknown;
}

/** Runs a step that may throw on bad input. On an error, skips the input, naming it `what`, and returns `[]`. */
export type Attempt = <Result>(what: string, step: () => Result[]) => Result[];

/** One run of a connector, from its start until it fails or is stopped. Calls take effect in the order made. */
export interface ConnectorSession extends Intake, ConnectorContext {
  /** The last position committed through `record`, in this run or an earlier one. */
  saved(): unknown;
  /**
   * Stores events with the connector's name as their source, and resolves once they are committed. An abort listener on
   * `signal` may still call this to flush buffered events.
   */
  record(events: readonly EventInput[], options?: RecordOptions): Promise<void>;
  /** Reports that the source has answered. Call this before recording; repeated calls are harmless. */
  up(): void;
  /** Reports an outage during which the connector keeps running. To be restarted instead, throw. */
  down(reason: string): void;
  /** Counts a piece of input that could not be used. Recording goes on. */
  skip(problem: string): void;
  readonly attempt: Attempt;
  /** Warns the owner about something that is neither an outage nor skipped input. */
  warn(message: string): void;
  /** Reports that the last warning no longer holds. */
  clearWarning(): void;
}

/**
 * Runs until the session's signal aborts. If it throws or returns earlier, the source counts as down and the supervisor
 * restarts the run after a delay.
 */
export type Run = (session: ConnectorSession) => Promise<void>;

/**
 * What happens to the events that a source emits during an outage.
 * - `live`: they are lost, so each outage is a gap.
 * - `buffered`: the source keeps some, and the connector records a gap for any that it finds missing.
 * - `stored`: the source keeps them all, so a restart of the recorder does not count as an outage.
 */
export type Continuity = 'live' | 'buffered' | 'stored';

export interface CommonSettings {
  type: string;
  name: string;
}

export interface ConnectorType<Schema extends z.ZodType<CommonSettings> = z.ZodType<CommonSettings>> {
  readonly type: string;
  readonly settings: Schema;
  /** The setting that `afterlog connect <type> <address>` fills in. Its default in `settings` is the default address. */
  readonly addressKey: 'url' | 'path';
  readonly continuity: Continuity;
  /** Called once per configured connector, so state in its closure survives reconnections. */
  create(settings: z.output<Schema>): Run;
  /** Connects once and describes the source in a sentence. If the source is unusable, throws an error with a remedy. */
  probe(settings: z.output<Schema>, context: ConnectorContext): Promise<string>;
}

export const defineConnector = <Schema extends z.ZodType<CommonSettings>>(type: ConnectorType<Schema>) => type;

/** The `input` name on all of a connector's batches. */
export const inputOf = (name: string) => `connector:${name}`;

/** Record a gap in the same batch as the position that moves past the loss, so that a restart cannot repeat it. */
export const gapEvent = (data: Payloads['gap']): EventInput => ({ type: 'gap', data });

/**
 * Picks an unused source name: `name`, then `name/2`, and so on. A source has only one fight and one state at a time,
 * so concurrent combat trackers or game clients each need their own.
 */
export const freeSource = (name: string, taken: { source: string }[]) =>
  freeName(name, '/', (candidate) => taken.some(({ source }) => source === candidate));
