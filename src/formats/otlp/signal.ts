import type { z } from 'zod';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { describeIssues } from '../../common/schemas.js';
import type { Data, EventInput } from '../../events/event.js';

/** Who produced a record. */
export type Origin = { resource?: Data; scope?: { name?: string; version?: string; attributes?: Data } };

/** A record still to be read, so that a request's records can be counted first and can fail one by one. */
export type Pending = () => EventInput;

/** How one of logs, metrics and traces is nested and read. */
export interface SignalReader {
  keys: { resources: string; scopes: string; items: string };
  /** The name of the count in a JSON `partialSuccess`. */
  rejectedKey: string;
  recordsOf(item: unknown, origin: Origin): Pending[];
}

/** Throws `invalid_body` naming the first field at fault. */
export function read<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  let fault: string;
  try {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    fault = describeIssues(error, 1);
  } catch (error) {
    fault = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
  }
  throw new AfterlogError('invalid_body', `The ${what} is not valid OTLP: ${fault}.`);
}
