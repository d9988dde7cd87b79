import type { Cluster } from '../cluster/cluster.js';
import type { Configuration } from '../config/configuration.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { Store } from '../store/store.js';
import type { EventLog } from './log/event-log.js';
import type { Archives } from './log/visibility.js';

/** What the recorder's facets are built from. */
export interface Dependencies {
  configuration: Configuration;
  store: Store;
  /** Absent on one machine. */
  cluster?: Cluster;
  pipeline: Pipeline;
  /** Events are read through these two, from which something may be hidden. */
  log: EventLog;
  archives: Archives;
  /** Tells the owner of something that went wrong in the background. */
  warn(message: string): void;
}
