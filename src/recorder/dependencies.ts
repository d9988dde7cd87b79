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
  /** Absent outside a cluster. */
  cluster?: Cluster;
  pipeline: Pipeline;
  /** Read events through these two, not the store: for agents they apply the privacy rule. */
  log: EventLog;
  archives: Archives;
  /** Tells the owner of something that went wrong in the background. */
  warn(message: string): void;
}
