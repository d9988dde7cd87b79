import { z } from 'zod';
import { AfterlogError, messageOf, quote } from '../common/errors.js';
import { MiB } from '../common/limits.js';
import { describeIssues } from '../common/schemas.js';
import { isData } from '../events/event.js';
import { FIELD_TYPES, fieldBytes } from './fields.js';

const MAX_DEFINITIONS = 512;

const name = z.string().min(1).max(256);
const size = z
  .int()
  .min(0)
  .max(2 ** 31);

// These objects are loose so that unknown keys are kept and shown to the caller unchanged.
const format = z.looseObject({
  enum: z.string().optional(),
  divisor: z
    .number()
    .refine((divisor) => divisor !== 0, 'Cannot be 0')
    .optional(),
  addend: z.number().optional(),
  add_le: z.boolean().optional(),
});

const field = z.looseObject({
  name,
  type: name,
  offset: size,
  length: size.optional(),
  count: size.optional(),
  endian: z.enum(['little', 'big']).optional(),
  child: z.looseObject({ structure: name.optional(), type: name.optional(), byteLength: size.optional() }).optional(),
  format: format.optional(),
});

const SEQUENCES = new Map([
  ['hex', 'bytes'],
  ['utf8', 'string'],
]);

function scalarOf(name: string | undefined): { type: string; byteLength: number } | undefined {
  const type = FIELD_TYPES.find((known) => known === name);
  if (!type) return undefined;
  const byteLength = fieldBytes({ type, count: 1 });
  const integer = `${byteLength === 8 ? 'big' : ''}${type.startsWith('i') ? 'int' : 'uint'}`;
  return { type: SEQUENCES.get(type) ?? (type.startsWith('f') ? 'float' : integer), byteLength };
}

/** Converts the field types of `network_capture_decode` to layout types, so its fields can be reused in a layout. */
function toLayoutField(field: LayoutField): LayoutField {
  const [scalar, element] = [scalarOf(field.type), scalarOf(field.child?.type)];
  const { count, endian, ...rest } = field;
  const format = endian === 'big' ? { ...field.format, add_le: false } : field.format;
  if (!scalar && !element) return { ...field, format };
  if (!scalar) return { ...field, format, child: element };
  if (SEQUENCES.has(field.type)) return { ...rest, type: scalar.type, length: count ?? field.length ?? 1 };
  const length = scalar.byteLength * (count ?? 1);
  const shape = length > scalar.byteLength ? { type: 'array', child: scalar } : { type: scalar.type };
  return { ...rest, format, length, ...shape };
}

const COUNT_RULE = 'count goes only with types such as u16 and utf8; for this type give length, in bytes';

/** An object with user-chosen keys. Unlike `z.record`, this keeps a key named `__proto__`. */
const anyObject = z.custom<Record<string, unknown>>(isData, 'Expected an object');

const structure = z.looseObject({
  name: z.string().default(''),
  minimumLength: size.default(0),
  enums: z.array(z.looseObject({ name, values: anyObject })).default([]),
  fields: z.array(field.transform(toLayoutField).refine(({ count = 1 }) => count === 1, COUNT_RULE)).max(8192),
});

const packetEntry = z.looseObject({
  name,
  category: z.string().optional(),
  direction: z.enum(['send', 'receive', 'unavailable']).optional(),
  aliases: z.array(name).default([]),
  structure: name,
});

const layoutFile = z.object({
  formatVersion: z.literal(1),
  packets: z.array(packetEntry).max(MAX_DEFINITIONS),
  structures: anyObject
    .transform((structures) => new Map(Object.entries(structures)))
    .pipe(z.map(z.string(), structure).max(MAX_DEFINITIONS)),
});

export type LayoutField = z.infer<typeof field>;
export type Structure = z.infer<typeof structure>;
export type Structures = Map<string, Structure>;

/** The layout of one kind of packet. Structure ids are local to the layout's file. */
export interface Layout {
  entry: z.infer<typeof packetEntry>;
  root: Structure;
  structures: Structures;
}

const invalid = (reason: string) => new AfterlogError('invalid_argument', `Not a valid layout: ${reason}`);

function check<Output>(schema: z.ZodType<Output>, json: unknown): Output {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw invalid(describeIssues(parsed.error));
}

/** A bare structure, `{"fields": […]}`, is shorthand for a file with one packet. */
function asFile(json: unknown): Omit<z.infer<typeof layoutFile>, 'formatVersion'> {
  const isFile = !isData(json) || 'packets' in json || 'structures' in json;
  if (isFile) return check(layoutFile, json);
  const root = check(structure, json);
  const entry = { name: root.name || 'inline', aliases: root.name ? [root.name] : [], structure: 'root' };
  return { packets: [check(packetEntry, entry)], structures: new Map([['root', root]]) };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

export function checkLayoutSize(bytes: number): void {
  if (bytes > 4 * MiB)
    throw new AfterlogError('limit_exceeded', 'The layout is over the limit of 4 MiB. Split it into several files.');
}

export function parseLayouts(text: string): Layout[] {
  checkLayoutSize(text.length);
  const { packets, structures } = asFile(parseJson(text));
  const find = (id: string, referrer: string) => {
    const found = structures.get(id);
    if (!found) throw invalid(`${quote(referrer)} refers to the structure ${quote(id)}, which "structures" lacks.`);
    return found;
  };
  for (const { fields } of structures.values()) {
    for (const { name, child } of fields) if (child?.structure) find(child.structure, name);
  }
  return packets.map((entry) => ({ entry, root: find(entry.structure, entry.name), structures }));
}

/** Returns the ids of the layout's root structure and of every structure nested in it. */
export function reachableStructures({ entry, structures }: Layout): Set<string> {
  const ids = new Set([entry.structure]);
  for (const id of ids) {
    for (const { child } of structures.get(id)?.fields ?? []) if (child?.structure) ids.add(child.structure);
  }
  return ids;
}
