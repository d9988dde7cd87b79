import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { AfterlogError, quote } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { describeIssues } from '../common/schemas.js';
import { decimalId } from '../events/actor-ids.js';
import { type Data, isData } from '../events/event.js';

// Clients send lists as JSON text, and unused options as null, "" or 0. These are normalised before validation.

type JsonSchema = z.core.JSONSchema.JSONSchema;

interface Traits {
  /** Any text is a value, even "null". */
  freeText?: true;
  /** A JSON number is a decimal id. */
  actorId?: true;
  /** JSON as text, which keeps the schema flat. An object or a list is taken too. */
  jsonText?: true;
  /** White space is a value. */
  blankText?: true;
  /** 0 means that the argument was not used. */
  zeroIsAbsent?: true;
  /** An empty list is a value. */
  emptyList?: true;
  /** Of a record: the schemas of its fields, which have traits of their own. */
  shape?: Data;
}

export const traits = z.registry<Traits>();

interface Signature<Input extends z.ZodObject> {
  name: string;
  input: Input;
  inputSchema: JsonSchema;
  aliases: Record<string, string>;
}

function traitsOf(schema: unknown): Traits {
  if (!(schema instanceof z.ZodType)) return {};
  if (schema instanceof z.ZodObject) return { shape: schema.shape };
  const isWrapper = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodArray;
  const inner = isWrapper ? schema.unwrap() : schema instanceof z.ZodPipe ? schema.in : undefined;
  return traits.get(schema) ?? traitsOf(inner);
}

function decodeJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}

function normaliseList(value: unknown, schema: JsonSchema, own: Traits): unknown {
  const items = isData(schema.items) ? schema.items : {};
  let list = typeof value === 'string' && /^\s*[[{]/.test(value) ? decodeJson(value) : value;
  if (typeof list === 'string' && !own.freeText) list = list.split(',').map((item) => item.trim());
  const kept = [list]
    .flat()
    .map((item) => normalise(item, items, { actorId: own.actorId, shape: own.shape }))
    .filter((item) => item !== undefined);
  return kept.length > 0 ? kept : undefined;
}

function normaliseText(value: unknown, schema: JsonSchema, own: Traits): unknown {
  if (typeof value === 'number' && own.actorId) return value === 0 ? undefined : decimalId(value);
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value === 'object' && own.jsonText) return JSON.stringify(value);
  if (typeof value !== 'string') return value;
  return schema.enum?.find((member) => String(member).toLowerCase() === value.toLowerCase()) ?? value;
}

function normalise(value: unknown, schema: JsonSchema, own: Traits): unknown {
  if (own.emptyList && isDeepStrictEqual(decodeJson(value), [])) return [];
  if (value === null || value === undefined || (Array.isArray(value) && value.length === 0)) return undefined;
  if (
    typeof value === 'string' &&
    ((own.blankText ? value : value.trim()) === '' || (value === 'null' && !own.freeText))
  )
    return undefined;
  if (own.zeroIsAbsent && (value === 0 || value === '0')) return undefined;
  if (schema.type === 'array') return normaliseList(value, schema, own);
  if (schema.type === 'string') return normaliseText(value, schema, own);
  if (schema.type === 'boolean') return typeof value === 'string' ? decodeJson(value.toLowerCase()) : value;
  if (schema.type !== 'object')
    return typeof value === 'string' && Number.isFinite(Number(value)) ? Number(value) : value;
  const object = decodeJson(value);
  return isData(object) && schema.properties ? normaliseFields(object, schema, own.shape) : object;
}

function normaliseFields(object: Data, schema: JsonSchema, shape: Data = {}): Data {
  const fields = Object.entries(object).map(([key, value]) => {
    const inner = schema.properties?.[key];
    return [key, isData(inner) ? normalise(value, inner, traitsOf(shape[key])) : value];
  });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

export function parseArguments<Input extends z.ZodObject>(
  given: unknown,
  signature: Signature<Input>,
): z.output<Input> {
  const { name, input, inputSchema, aliases } = signature;
  const invalid = (message: string) => new AfterlogError('invalid_argument', `${name}: ${message}.`);
  const object = decodeJson(given ?? {});
  if (!isData(object)) throw invalid('the arguments must be a JSON object');

  const names = Object.keys(input.shape);
  const renamed = Object.entries(object).map(([key, value]): [string, unknown] => [
    Object.hasOwn(aliases, key) ? String(aliases[key]) : key,
    value,
  ]);
  const [unknown] = renamed.find(([key]) => !names.includes(key)) ?? [];
  if (unknown !== undefined) {
    throw invalid(`there is no argument ${quote(unknown)}. It takes ${names.join(', ') || 'none'}`);
  }

  const result = input.safeParse(normaliseFields(Object.fromEntries(renamed), inputSchema, input.shape), {
    error: (issue) => (issue.input === undefined ? 'required' : undefined),
  });
  if (result.success) return result.data;
  throw invalid(describeIssues(result.error));
}
