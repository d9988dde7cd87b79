import { z } from 'zod';
import { AfterlogError } from './errors.js';

const FAULTS_NAMED = 5;

/** Words what a schema refused, each fault after the path to it. */
export function describeIssues({ issues }: z.ZodError, most = FAULTS_NAMED): string {
  return issues
    .slice(0, most)
    .map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean).join(': '))
    .join('; ');
}

export function parseRequest<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new AfterlogError('invalid_argument', `Bad argument: ${describeIssues(result.error)}.`);
}

/** A field that may be absent or null, which read alike. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
