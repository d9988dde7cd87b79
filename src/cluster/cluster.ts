import type { Observable, Subscription } from 'rxjs';
import type { Journal } from '../pipeline/journal.js';
import type { Pipeline } from '../pipeline/pipeline.js';

export interface ClusterStatus {
  /** Whether a load balancer should send this node requests. */
  ready: boolean;
  /** Messages of the stream that it has not applied. */
  lag?: number;
  stream?: string;
  appliedSeq?: number;
  error?: string;
}

/** What a recorder needs of the cluster that its data directory belongs to. */
export interface Cluster {
  readonly journal: Journal;
  readonly status: ClusterStatus;
  /** The directory was opened without NATS, and can only be read. */
  readonly isDetached?: boolean;
  /** Waits briefly until this node has applied everything that any node has acknowledged. */
  catchUp(): Promise<void>;
  /** Like `catchUp`, but proves the result with a write to the stream. False if the node may still be behind. */
  confirmCaughtUp(): Promise<boolean>;
  /** While subscribed, competes for the connector's lease and emits whether this node should run it. */
  runsConnector(name: string, pipeline: Pipeline): Observable<boolean>;
  keepSnapshots(warn: (message: string) => void): Subscription;
  close(): Promise<void>;
}
