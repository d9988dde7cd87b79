import { z } from 'zod';
import type { Module } from '../config/permission-settings.js';
import type { Data } from '../events/event.js';
import type { Facets } from '../recorder/facets.js';
import { parseArguments } from './arguments.js';
import { type Capability, FACETS, type Facet } from './permissions/capabilities.js';

export interface CallContext {
  /** Aborts when the caller cancels or goes away. */
  signal?: AbortSignal;
  progress?(done: number, total?: number): void;
}

interface Declaration<Name, Shape extends z.ZodRawShape, Used extends Facet, Result> {
  name: Name;
  module: Module;
  description: string;
  /** Flat: strings, numbers, booleans, enums and typed lists. Rules between arguments belong in the handler. */
  input: Shape;
  /** Other names that callers use for an argument. They are accepted, but not listed. */
  aliases?: Record<string, keyof Shape & string>;
  /** The parts of the recorder that the handler is given. Its capabilities follow from these. */
  uses: Used[];
  /** Whether a call only reads, though the tool could do more. Such a call stays out of the audit trail. */
  onlyReads?(args: z.output<z.ZodObject<Shape>>): boolean;
  handler(args: z.output<z.ZodObject<Shape>>, means: Pick<Facets, Used> & CallContext): Promise<Result> | Result;
}

type InputSchema = z.core.JSONSchema.ObjectSchema;

export interface Tool<Name extends string = string, Result extends object = object> {
  name: Name;
  module: Module;
  description: string;
  inputSchema: InputSchema;
  capabilities: Capability[];
  /** Takes arguments as they came over the wire, and gives them back as the handler will get them. */
  prepare(given: unknown): {
    args: Data;
    onlyReads: boolean;
    run(facets: Facets, context: CallContext): Promise<Result>;
  };
}

/** Leaves out what clients refuse, and the bounds that say nothing: an agent pays for every byte of this. */
function publish(input: z.ZodObject): InputSchema {
  const { properties = {}, required } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { type: 'object', properties, ...(required && { required }) };
}

export function defineTool<Name extends string, Shape extends z.ZodRawShape, Used extends Facet, Result extends object>(
  tool: Declaration<Name, Shape, Used, Result>,
): Tool<Name, Result> {
  const { name, module, description, aliases = {}, uses, handler } = tool;
  const input = z.object(tool.input);
  const inputSchema = publish(input);
  return {
    name,
    module,
    description,
    inputSchema,
    capabilities: [...new Set(uses.map((facet) => FACETS[facet]))],
    prepare(given) {
      const args = parseArguments(given, { name, input, inputSchema, aliases });
      return {
        args,
        onlyReads: tool.onlyReads?.(args) ?? false,
        async run(facets, context) {
          // Object.fromEntries forgets which keys it was given.
          const means = Object.fromEntries(uses.map((facet) => [facet, facets[facet]])) as Pick<Facets, Used>;
          return handler(args, { ...means, ...context });
        },
      };
    },
  };
}
