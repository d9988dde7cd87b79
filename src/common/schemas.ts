import { z } from 'zod';
import { AfterlogError } from './errors.js';

const MAX_ISSUES = 5;

/** Describes the first few validation errors, each as `path: message`. */
export function describeIssues({ issues }: z.ZodError, maxIssues = MAX_ISSUES): string {
  return issues
    .slice(0, maxIssues)
    .map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean).join(': '))
    .join('; ');
}

export function parseRequest<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new AfterlogError('invalid_argument', `Bad argument: ${describeIssues(result.error)}.`);
}

/** An optional field in which null also reads as undefined. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
