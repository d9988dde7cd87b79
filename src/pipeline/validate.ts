import { mergeMap, type OperatorFunction } from 'rxjs';
import { AfterlogError, messageOf } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Delivery, Receipt, Rejection } from '../events/commit/batch.js';
import type { NewEvent } from '../events/event.js';
import { validateEvent } from '../events/validate.js';
import type { Operation } from './journal.js';

/** An operation on its way to the journal. */
export interface Submission {
  operation: Operation;
  receivedAt: number;
  /** An estimate of the memory that it holds. */
  bytes: number;
  accept(receipt: Receipt): void;
  refuse(error: AfterlogError): void;
}

/** Apply counts positions among the valid events; the sender counts them among all that it sent. */
function mergeRejections(invalid: Rejection[], turnedAway: Rejection[], size: number): Rejection[] {
  if (turnedAway.length === 0) return invalid;
  const bad = new Set(invalid.map(({ index }) => index));
  const sentAt = Array.from({ length: size }, (_, index) => index).filter((index) => !bad.has(index));
  const moved = turnedAway.map(({ index, message }) => ({ index: sentAt[index] ?? index, message }));
  return [...invalid, ...moved].sort((a, b) => a.index - b.index);
}

function check({ batch, accept, refuse }: Delivery, receivedAt: number): Submission[] {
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
  const turnedAway = { count: problems.length + invalid.length, last: invalid.at(-1)?.message ?? problems.at(-1) };
  const submission: Submission = {
    operation: { op: 'events', ...header, events, problems: turnedAway },
    receivedAt,
    bytes,
    accept: (receipt) => accept({ ...receipt, rejected: mergeRejections(invalid, receipt.rejected, inputs.length) }),
    refuse,
  };
  return [submission];
}

/** Fills in defaults and sets bad events aside, so that one of them never sinks its batch. */
export function validate(now: () => number): OperatorFunction<Delivery, Submission> {
  return mergeMap((delivery) => check(delivery, now()));
}
