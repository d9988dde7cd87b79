import type { Pipeline } from '../pipeline/pipeline.js';
import type { Store } from '../store/store.js';
import type { Configuration } from './configuration.js';
import type { EventLog } from './event-log.js';

/** What the recorder's facets are built from. */
export interface Parts {
  configuration: Configuration;
  store: Store;
  pipeline: Pipeline;
  log: EventLog;
  /** Tells the owner of something that went wrong in the background. */
  warn(message: string): void;
}
