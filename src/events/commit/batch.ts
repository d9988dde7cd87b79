import type { Data } from '../event.js';

/** The name of one run of a producer, and the number of this batch within that run. */
export interface ProducerSequence {
  name: string;
  seq: number;
}

/** Where a connector will resume. It is committed in the same transaction as the batch's events. */
export interface Position {
  key: string;
  /** Must be the stored revision plus one. If another reader committed first, the batch fails with `conflict`. */
  revision: number;
  value: unknown;
}

/** The events that a connector or producer hands to the pipeline in one call. */
export interface Batch {
  /** The connector or file that this batch comes from. All pushes share one input. */
  input: string;
  /** The source of events that name none. */
  source: string;
  events: readonly unknown[];
  imported?: boolean;
  producer?: ProducerSequence;
  position?: Position;
  /** Messages about skipped input, such as malformed lines, each with its location. Counted as rejected. */
  problems?: string[];
  /** More input is waiting to be read, so a pause after this batch does not mean that the source went silent. */
  draining?: boolean;
  /** The input ends with this batch: values held by the throttle are stored, and open fights are closed. */
  last?: boolean;
  /** With `last`: what the decoder knows of the input as a whole. */
  about?: Data;
}

export interface Rejection {
  index: number;
  message: string;
}

/** Sent once a batch is committed. The four counts add up to the size of the batch. */
export interface Ack {
  stored: number;
  throttled: number;
  duplicates: number;
  rejected: Rejection[];
  lastId: number;
  /** Warnings about events that were stored all the same. Absent if there are none. */
  notes?: string[];
}

export interface Receipt extends Ack {
  /** The fights and captures that the batch added events to. */
  archiveIds: string[];
}
