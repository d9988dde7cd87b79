import type { Batch, Receipt } from '../events/batch.js';
import type { SavedPosition } from '../events/commit.js';

/** The pipeline, as a reader of some input sees it. */
export interface Intake {
  /** Resolves once the batch is committed, which is what slows a reader down to the store's pace. */
  send(batch: Batch): Promise<Receipt>;
  position(key: string): SavedPosition | undefined;
}

/** One run of a connector, from its start until it fails or is stopped. */
export interface Session extends Intake {
  readonly signal: AbortSignal;
  /** The source is reachable. */
  up(): void;
  /** The source is not there, for a reason that the connector itself waits out. */
  down(reason: string): void;
  /** Something was skipped; recording goes on. */
  warn(message: string): void;
}

export interface Connector {
  readonly name: string;
  readonly type: string;
  /** Runs until the session's signal aborts. If it throws, it is run again later, from its saved position. */
  run(session: Session): Promise<void>;
}
