import { z } from 'zod';
import { KiB } from '../../common/limits.js';
import { KINDS } from '../../events/event.js';
import { LEVELS } from '../../events/levels.js';

export const MAX_FORMAT_FILE_BYTES = 256 * KiB;
const MAX_ITEMS = 200;

/** One item, or a list of them. */
const some = (item: z.ZodString) =>
  z
    .union([item, z.array(item).max(MAX_ITEMS)], 'expected text, or a list of texts')
    .transform((value) => (typeof value === 'string' ? [value] : value));

const pattern = z.string().min(1);
const keys = some(z.string()).optional();

const rule = z.strictObject({
  name: z.string().optional().describe('For the counts of a dry run. Default: the type'),
  match: z
    .union([pattern, z.record(z.string(), pattern)], 'expected a pattern, or an object of fields and their patterns')
    .describe("A pattern for the message, or one for each of some fields. Named groups become the event's fields"),
  type: z
    .string()
    .min(1)
    .describe('Such as chat, damage, death or combat_start. With log, the record keeps its fields'),
  kind: z.enum(KINDS).optional().describe("Default: the type's usual kind, or data"),
  oneLine: z.boolean().optional().describe('Lines that match no pattern do not join it. Default: true for combat'),
  subject: z.string().optional().describe('A template. Default: the target or the actor'),
  set: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .default({})
    .describe('More fields. In text, {name} stands for a group or a field of the record'),
});

const sample = z.strictObject({
  text: some(z.string()).describe('The line or lines of one record'),
  type: z.string().optional().describe('The type of event that it must give'),
  time: z.iso.datetime().optional().describe('The time that it must have, if times without a zone are UTC'),
  data: z.looseObject({}).default({}).describe('Fields that the event must have'),
});

/** A format file. docs/log-formats.md explains it. */
export const formatFileSchema = z.strictObject({
  $schema: z.string().optional(),
  description: z.string().optional(),
  syntax: z.enum(['patterns', 'json', 'clef', 'logfmt']).default('patterns').describe('How a line is taken apart'),
  define: z.record(z.string(), pattern).default({}).describe('Pieces of patterns, each used as {{name}}'),
  patterns: some(pattern)
    .default([])
    .describe('The first line of a record. Named groups become fields; time, level, logger and message are understood'),
  keys: z
    .strictObject({ time: keys, level: keys, logger: keys, message: keys, detail: keys })
    .default({})
    .describe('For json and logfmt: the keys that hold these, if not the usual ones'),
  detect: some(pattern).optional().describe('Lines that only this format has. Default: those that match the patterns'),
  continuation: some(pattern)
    .optional()
    .describe('Lines that belong to the record before them. Default: those that match none of the patterns'),
  stackTraces: z
    .boolean()
    .default(false)
    .describe('For patterns that match every line: finds crashes and joins their stack traces all the same'),
  timeFormat: some(z.string().min(1))
    .default([])
    .describe('Such as "dd/MM/yyyy HH:mm:ss", or "elapsed". ISO 8601, a time of day and Unix time need none'),
  timeZone: z.string().optional().describe("For times without one. Default: the machine's"),
  levels: z.record(z.string(), z.enum(LEVELS)).default({}).describe('Spellings of levels beyond the usual ones'),
  fields: z
    .record(z.string(), z.enum(['text', 'number', 'boolean']))
    .default({})
    .describe('The types of named groups. Default: text, except for known fields such as amount and critical'),
  rules: z.array(rule).max(MAX_ITEMS).default([]).describe('The first that matches turns a record into its event'),
  samples: z
    .array(z.union([z.string().transform((text) => sample.parse({ text })), sample]))
    .max(MAX_ITEMS)
    .default([])
    .describe('Records that are checked when the format loads'),
});

export type FormatFile = z.output<typeof formatFileSchema>;
