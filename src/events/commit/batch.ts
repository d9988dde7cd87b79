import type { AfterlogError } from '../../common/errors.js';
import type { Data } from '../event.js';

/** One run of a producer, and the number of this batch in it. */
export interface ProducerSequence {
  name: string;
  seq: number;
}

/** Where a connector will resume. It is committed in the same transaction as the batch's events. */
export interface Position {
  key: string;
  /** One more than the stored revision; else another reader got there first, and the batch fails with `conflict`. */
  revision: number;
  value: unknown;
}

/** What a connector or an intake route hands to the pipeline. */
export interface Batch {
  /** The stream that this batch continues: a connector or a file. All pushes share one. */
  input: string;
  /** The source of events that name none. */
  source: string;
  events: readonly unknown[];
  imported?: boolean;
  producer?: ProducerSequence;
  position?: Position;
  /** Input that never became an event, such as malformed lines, each with its position. Counted as rejected. */
  problems?: string[];
  /** More is already waiting to be read, so a pause after this batch is not the source's silence. */
  draining?: boolean;
  /** The input ends here: held values follow, and open fights close. */
  last?: boolean;
  /** With `last`: what the decoder knows of the input as a whole. */
  about?: Data;
}

export interface Rejection {
  index: number;
  message: string;
}

/** Given once a batch is committed. The four counts add up to the size of the batch. */
export interface Ack {
  stored: number;
  throttled: number;
  duplicates: number;
  rejected: Rejection[];
  lastId: number;
}

export interface Receipt extends Ack {
  /** The encounters and captures that it added to. */
  archiveIds: string[];
}

/** A batch on its way, and the means to tell its sender how it ended. */
export interface Delivery {
  batch: Batch;
  accept(receipt: Receipt): void;
  refuse(error: AfterlogError): void;
}
