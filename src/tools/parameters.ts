import { z } from 'zod';
import { quote } from '../common/errors.js';
import { KiB, LIMITS } from '../common/limits.js';
import { parseInstantOrAge } from '../common/time.js';
import { KINDS } from '../events/event.js';
import { isName, NAME_RULE } from '../events/validate.js';
import type { Filter } from '../query/filter.js';
import { traits } from './arguments.js';

// Parameters that many tools share. They carry no descriptions: query_events explains the filter once for all.

export const DEFAULT_RESULT_BYTES = 16_000;
const MAX_ROWS = 10_000;
const MAX_COMPARISONS = 32;
const MAX_TEXT_LENGTH = 1024;

// A refinement, unlike `.max()`, adds nothing to the published schema.
const shortText = () =>
  z.string().refine((text) => text.length <= MAX_TEXT_LENGTH, `at most ${MAX_TEXT_LENGTH} characters`);

export const freeText = () => shortText().register(traits, { freeText: true });

export const name = () => z.string().trim().refine(isName, `must be ${NAME_RULE}`);

/** The id of an actor or action: compare it through `spellingsOf`. */
export const actorId = () => z.string().register(traits, { actorId: true });

export const natural = () => z.int().refine((value) => value >= 0, 'must be 0 or more');

/** A whole number from 1, for which 0 means "not given". */
export const positive = () =>
  z
    .int()
    .refine((value) => value > 0, 'must be above 0')
    .register(traits, { zeroIsAbsent: true });

/** Values out of range are clamped, as DalamudMCP does. */
export const clamped = (fallback: number, min: number, max: number) =>
  z
    .int()
    .register(traits, { zeroIsAbsent: true })
    .default(fallback)
    .transform((value) => Math.min(max, Math.max(min, value)));

export const rowCount = (fallback: number) => clamped(fallback, 1, MAX_ROWS);

/** Unix ms, ISO 8601, `today` or an age such as `5m`; comes out as Unix ms. */
export const instant = () =>
  z
    .string()
    .register(traits, { zeroIsAbsent: true })
    .transform((text, context) => {
      const time = parseInstantOrAge(text, Date.now());
      if (time === undefined) context.addIssue(`${quote(text)} is not Unix ms, ISO 8601, today or an age such as 5m`);
      return time ?? z.NEVER;
    });

export const maxBytesOr = (fallback: number) =>
  z
    .int()
    .register(traits, { zeroIsAbsent: true })
    .optional()
    .transform((value = fallback) => Math.min(LIMITS.resultBytes, Math.max(KiB, value)));

export const maxBytes = maxBytesOr(DEFAULT_RESULT_BYTES);

export const cursor = {
  afterId: natural().optional(),
  streamId: z.string().optional(),
};

/** The filter parameters for a tool that reads one fixed event type. */
export const fixedTypeFilter = {
  sources: z.array(z.string()).optional(),
  contains: freeText().optional(),
  minLevel: z.string().optional(),
  since: instant().optional(),
  before: instant().optional(),
  mark: name().optional(),
  where: z
    .array(freeText())
    .refine((list) => list.length <= MAX_COMPARISONS, `at most ${MAX_COMPARISONS} comparisons`)
    .optional(),
};

export const filter = {
  types: z.array(z.string()).optional(),
  kinds: z.array(z.enum(KINDS)).optional(),
  subject: actorId().optional(),
  ...fixedTypeFilter,
};

/** The same, listed in fewer bytes: query_events spells out the kinds. */
export const briefFilter = { ...filter, kinds: z.array(z.string().toLowerCase().pipe(z.enum(KINDS))).optional() };

export const includeImported = z.boolean().optional();

/** Picks the filter out of a tool's arguments, without the keys that were not given. */
export function filterOf(args: Filter): Filter {
  const { types, kinds, sources, subject, contains, minLevel, since, before, mark, where, includeImported } = args;
  const given = { types, kinds, sources, subject, contains, minLevel, since, before, mark, where, includeImported };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
}
