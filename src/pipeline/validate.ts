import { mergeMap, type OperatorFunction } from 'rxjs';
import { AfterlogError, messageOf } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Batch, Receipt, Rejection } from '../events/commit/batch.js';
import type { NewEvent } from '../events/event.js';
import { validateEvent } from '../events/validate.js';
import type { Operation } from './journal.js';

/** How the sender of a batch or command is told its result. */
interface Reply {
  accept(receipt: Receipt): void;
  refuse(error: AfterlogError): void;
}

export interface PendingBatch extends Reply {
  batch: Batch;
}

/** An operation on its way to the journal. */
export interface Submission extends Reply {
  operation: Operation;
  receivedAt: number;
  /** An estimate of the memory that it holds. */
  bytes: number;
}

/** Converts apply's indexes, which count only valid events, to indexes in the batch as it was sent. */
function mergeRejections(invalid: Rejection[], rejected: Rejection[], size: number): Rejection[] {
  if (rejected.length === 0) return invalid;
  const bad = new Set(invalid.map(({ index }) => index));
  const sentAt = Array.from({ length: size }, (_, index) => index).filter((index) => !bad.has(index));
  const moved = rejected.map(({ index, message }) => ({ index: sentAt[index] ?? index, message }));
  return [...invalid, ...moved].sort((a, b) => a.index - b.index);
}

function check({ batch, accept, refuse }: PendingBatch, receivedAt: number): Submission[] {
  const { events: inputs, imported, problems = [], ...header } = batch;
  const defaults = { timestamp: receivedAt, source: batch.source, imported };
  const events: NewEvent[] = [];
  const invalid: Rejection[] = [];
  let bytes = 0;
  for (const [index, input] of inputs.entries()) {
    try {
      const valid = validateEvent(input, defaults);
      events.push(valid.event);
      bytes += valid.bytes;
    } catch (error) {
      if (invalid.push({ index, message: messageOf(error) }) > LIMITS.badEventsPerBatch) {
        const message = `The batch has over ${LIMITS.badEventsPerBatch} bad events, so none of it was stored. The first: ${invalid[0]?.message}`;
        refuse(new AfterlogError('limit_exceeded', message));
        return [];
      }
    }
  }
  const rejected = { count: problems.length + invalid.length, last: invalid.at(-1)?.message ?? problems.at(-1) };
  const submission: Submission = {
    operation: { op: 'events', ...header, events, problems: rejected },
    receivedAt,
    bytes,
    accept: (receipt) => accept({ ...receipt, rejected: mergeRejections(invalid, receipt.rejected, inputs.length) }),
    refuse,
  };
  return [submission];
}

/** Fills in defaults and rejects invalid events one by one, so that the rest of their batch is still stored. */
export function validate(now: () => number): OperatorFunction<PendingBatch, Submission> {
  return mergeMap((pending) => check(pending, now()));
}
