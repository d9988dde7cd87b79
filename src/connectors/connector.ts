import type { z } from 'zod';
import { freeName } from '../common/text.js';
import type { Batch, Receipt } from '../events/commit/batch.js';
import type { SavedPosition } from '../events/commit/commit.js';
import type { EventInput } from '../events/event.js';
import type { Payloads } from '../events/payloads.js';
import type { Secret } from './runtime/secrets.js';

/** The pipeline, as a reader of some input sees it. */
export interface Intake {
  /** Resolves once the batch is committed, which is what slows a reader down to the store's pace. */
  send(batch: Batch): Promise<Receipt>;
  position(key: string): SavedPosition | undefined;
}

/** What a connector is lent, whether it runs or is only tried. */
export interface ConnectorContext {
  /** Aborts when the run ends, for whatever reason. Tie sockets, requests and timers to it. */
  readonly signal: AbortSignal;
  /** Makes a path of the configuration absolute. */
  resolvePath(path: string): string;
  /** The text of a secret, which from then on is blanked out of all that the connector records or reports. */
  reveal(secret: Secret): string;
}

export interface RecordOptions extends Pick<Batch, 'imported' | 'problems' | 'draining'> {
  /** Plain JSON that is committed with the events, and is `saved` from then on. */
  position?: unknown;
}

/** One run of a connector, from its start until it fails or is stopped. Calls take effect in the order made. */
export interface ConnectorSession extends Intake, ConnectorContext {
  /** The last position committed through `record`, in this run or an earlier one. */
  saved(): unknown;
  /** Stores events under the connector's name, and resolves once committed. A listener to `signal` may still call it. */
  record(events: readonly EventInput[], options?: RecordOptions): Promise<void>;
  /** The source has answered. Say so before recording, and as often as is convenient. */
  up(): void;
  /** The source is not there, for a reason that the connector itself waits out. Otherwise, throw. */
  down(reason: string): void;
  /** Counts a piece of input that could not be used. Recording goes on. */
  skip(problem: string): void;
  /** Tells the owner of a trouble that is neither an outage nor lost input. */
  warn(message: string): void;
}

/** Runs until the session's signal aborts. If it throws or returns, the source is down, and it is run again later. */
export type Run = (session: ConnectorSession) => Promise<void>;

/**
 * What becomes of the events of an outage. `live`: they are lost, so each outage is a gap. `buffered`: the source keeps
 * some, and the connector records a gap for those that it finds missing. `stored`: all are kept, so a restart of the
 * recorder is no outage at all.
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
  /** Called once for a configured connector, so what it closes over outlasts a reconnection. */
  create(settings: z.output<Schema>): Run;
  /** Tries the source once, and says in a sentence what is there. Throws, naming the remedy, if it cannot be used. */
  probe(settings: z.output<Schema>, surroundings: ConnectorContext): Promise<string>;
}

export const defineConnector = <Schema extends z.ZodType<CommonSettings>>(type: ConnectorType<Schema>) => type;

/** The input that a connector's batches continue. */
export const inputOf = (name: string) => `connector:${name}`;

/** Record it in the same batch as the position that moves past the loss, so that it is stored once. */
export const gapEvent = (data: Payloads['gap']): EventInput => ({ type: 'gap', data });

/**
 * A source holds one fight and one state at a time, so a second tracker or game client that runs beside the first is
 * recorded as `name/2`, and so on.
 */
export const freeSource = (name: string, taken: { source: string }[]) =>
  freeName(name, '/', (candidate) => taken.some(({ source }) => source === candidate));
