import type { z } from 'zod';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { describeIssues } from '../../common/schemas.js';
import type { Data, EventInput } from '../../events/event.js';

/** The resource and instrumentation scope that produced a record. */
export type RecordOrigin = { resource?: Data; scope?: { name?: string; version?: string; attributes?: Data } };

/** Decodes one record when called, so that limits apply as records are decoded and each can fail separately. */
export type LazyEvent = () => EventInput;

/** Describes how to read one OTLP signal: logs, metrics or traces. */
export interface SignalReader {
  keys: { resources: string; scopes: string; items: string };
  /** The name of the count in a JSON `partialSuccess`. */
  rejectedKey: string;
  recordsOf(item: unknown, origin: RecordOrigin): LazyEvent[];
}

/** Parses `value`, or throws `invalid_body` naming the first invalid field. */
export function read<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  let reason: string;
  try {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    reason = describeIssues(error, 1);
  } catch (error) {
    reason = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
  }
  throw new AfterlogError('invalid_body', `The ${what} is not valid OTLP: ${reason}.`);
}
