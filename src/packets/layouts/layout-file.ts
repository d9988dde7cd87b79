import { z } from 'zod';
import { AfterlogError, messageOf, quote } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import { describeIssues } from '../../common/schemas.js';
import { type Data, isData } from '../../events/event.js';
import { DIRECTIONS } from '../../events/packet.js';
import { fieldBytes, WRITTEN_TYPES } from '../fields.js';
import { NUMBER_TYPES } from '../framing/framing.js';

const MAX_DEFINITIONS = 512;
const LAYOUT_TYPES = 'byte uint int biguint bigint varint float double string bytes bitset array object'.split(' ');

const name = z.string().min(1).max(256);
const size = z
  .int()
  .min(0)
  .max(2 ** 31);

/** A number, or text such as `0x22`. Text such as `0132` may be meant as hex, so it is refused. */
export const opcodeNumber = z.preprocess(
  (value) => (typeof value === 'string' && /^(0x[\da-f]+|0|[1-9]\d*)$/i.test(value) ? Number(value) : value),
  z.int('must be a number, or hex such as "0x22"').min(0),
);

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
  afterHeader: z.boolean().optional(),
  /** The name of an earlier field, from whose end `offset` counts. */
  after: name.optional(),
  lengthPrefix: z.enum(NUMBER_TYPES).optional(),
  divisor: format.shape.divisor,
  child: z.looseObject({ structure: name.optional(), type: name.optional(), byteLength: size.optional() }).optional(),
  format: format.optional(),
});

export const FIELD_KEYS = Object.keys(field.shape);

const SEQUENCES = new Map([
  ['hex', 'bytes'],
  ['utf8', 'string'],
]);

function scalarOf(name: string | undefined): { type: string; byteLength: number } | undefined {
  const type = WRITTEN_TYPES.find((known) => known === name);
  if (!type || type === 'varint') return undefined;
  const byteLength = fieldBytes({ type, count: 1 });
  const integer = `${byteLength === 8 ? 'big' : ''}${type.startsWith('i') ? 'int' : 'uint'}`;
  return { type: SEQUENCES.get(type) ?? (type.startsWith('f') ? 'float' : integer), byteLength };
}

/** Converts the field types of `network_capture_decode` to layout types, so its fields can be reused in a layout. */
function toLayoutField(field: LayoutField): LayoutField {
  const [scalar, element] = [scalarOf(field.type), scalarOf(field.child?.type)];
  const { count, endian, divisor, ...rest } = field;
  const isBig = endian === 'big' || (scalar ? field.type : element && field.child?.type)?.endsWith('be');
  const format =
    isBig || divisor ? { ...field.format, ...(isBig && { add_le: false }), ...(divisor && { divisor }) } : field.format;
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
  opcode: z.unknown().optional(),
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
  entry: z.infer<typeof packetEntry> & { opcode?: number };
  root: Structure;
  structures: Structures;
  /** What was left out of the layout, which every reader of it must be told. */
  problem?: string;
}

/** DalamudMCP's files may have anything as `opcode` and must still load, so one that is no number is only reported. */
function withOpcode({ opcode: given, ...entry }: z.infer<typeof packetEntry>): Pick<Layout, 'entry' | 'problem'> {
  const { success, data: opcode } = opcodeNumber.optional().safeParse(given ?? undefined);
  if (success) return { entry: { ...entry, opcode } };
  const remedy = 'Write it as a number, or in hex with 0x before it';
  return {
    entry,
    problem: `The layout ${quote(entry.name)} is tied to no opcode: ${quote(given)} is unclear. ${remedy}.`,
  };
}

const invalid = (reason: string) => new AfterlogError('invalid_argument', `Not a valid layout: ${reason}`);

function check<Output>(schema: z.ZodType<Output>, json: unknown): Output {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw invalid(describeIssues(parsed.error));
}

/** A bare structure, `{"fields": […]}`, is shorthand for a file with one packet. */
export function layoutOf(json: Data): Layout {
  const root = check(structure, json);
  const entry = check(packetEntry, {
    name: root.name || 'inline',
    aliases: root.name ? [root.name] : [],
    opcode: root.opcode,
    direction: root.opcode === undefined ? undefined : DIRECTIONS.find((direction) => direction === root.direction),
    structure: 'root',
  });
  const layout = { ...withOpcode(entry), root, structures: new Map([['root', root]]) };
  checkReferences(layout.structures);
  return layout;
}

function findStructure(structures: Structures, id: string, referrer: string): Structure {
  const found = structures.get(id);
  if (found) return found;
  throw invalid(`${quote(referrer)} refers to the structure ${quote(id)}, which "structures" lacks.`);
}

function checkReferences(structures: Structures): void {
  for (const { fields } of structures.values()) {
    const earlier = new Set<string>();
    for (const { name, type, child, after, afterHeader, lengthPrefix } of fields) {
      if (child?.structure) findStructure(structures, child.structure, name);
      if (after !== undefined && !earlier.has(after))
        throw invalid(`${quote(name)} is after ${quote(after)}, but no field of that name is listed before it.`);
      if (after !== undefined && afterHeader) throw invalid(`${quote(name)} has both after and afterHeader.`);
      if (lengthPrefix && type !== 'string' && type !== 'bytes')
        throw invalid(`${quote(name)} has a lengthPrefix, which goes only with text or bytes.`);
      earlier.add(name);
    }
  }
}

/** DalamudMCP's files have types that cannot be read, which only makes those fields unavailable. A protocol's may not. */
export function checkFieldTypes({ root }: Layout): void {
  const unknown = root.fields.find(({ type }) => !LAYOUT_TYPES.includes(type));
  if (!unknown) return;
  const known = [...new Set([...WRITTEN_TYPES, ...LAYOUT_TYPES])].join(', ');
  throw invalid(`the field ${quote(unknown.name)} has the type ${quote(unknown.type)}, which is none of ${known}.`);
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
  const json = parseJson(text);
  if (isData(json) && !('packets' in json || 'structures' in json)) return [layoutOf(json)];
  const { packets, structures } = check(layoutFile, json);
  checkReferences(structures);
  return packets.map((entry) => ({
    ...withOpcode(entry),
    root: findStructure(structures, entry.structure, entry.name),
    structures,
  }));
}

/** Returns the ids of the layout's root structure and of every structure nested in it. */
export function reachableStructures({ entry, structures }: Layout): Set<string> {
  const ids = new Set([entry.structure]);
  for (const id of ids) {
    for (const { child } of structures.get(id)?.fields ?? []) if (child?.structure) ids.add(child.structure);
  }
  return ids;
}
