import type { z } from 'zod';

/** A field that may be absent or null, which read alike. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
