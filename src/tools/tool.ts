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

interface ToolDefinition<Name, Shape extends z.ZodRawShape, Used extends Facet, Result> {
  name: Name;
  module: Module;
  description: string;
  /** Flat: strings, numbers, booleans, enums and typed lists. Rules between arguments belong in the handler. */
  input: Shape;
  /** Other names that callers use for an argument. They are accepted, but not listed. */
  aliases?: Record<string, keyof Shape & string>;
  /** The facets that the handler is given. They determine the tool's capabilities. */
  uses: Used[];
  /** Whether this call only reads, although the tool can also make changes. Such a call is not audited. */
  onlyReads?(args: z.output<z.ZodObject<Shape>>): boolean;
  handler(args: z.output<z.ZodObject<Shape>>, context: Pick<Facets, Used> & CallContext): Promise<Result> | Result;
}

type InputSchema = z.core.JSONSchema.ObjectSchema;

export interface Tool<Name extends string = string, Result extends object = object> {
  name: Name;
  module: Module;
  description: string;
  inputSchema: InputSchema;
  capabilities: Capability[];
  /** Parses and validates raw arguments, so that the call can be approved before it is run. */
  prepare(given: unknown): {
    args: Data;
    onlyReads: boolean;
    run(facets: Facets, context: CallContext): Promise<Result>;
  };
}

/** The schema that agents see, without keys that clients reject, meaningless bounds or obvious defaults: every byte costs tokens. */
function toInputSchema(input: z.ZodObject): InputSchema {
  const { properties = {}, required } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.default === 0 || jsonSchema.default === false) delete jsonSchema.default;
    },
  });
  return { type: 'object', properties, ...(required && { required }) };
}

export function defineTool<Name extends string, Shape extends z.ZodRawShape, Used extends Facet, Result extends object>(
  tool: ToolDefinition<Name, Shape, Used, Result>,
): Tool<Name, Result> {
  const { name, module, description, aliases = {}, uses, handler } = tool;
  const input = z.object(tool.input);
  const inputSchema = toInputSchema(input);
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
          // The cast is needed because Object.fromEntries loses the types of its keys.
          const used = Object.fromEntries(uses.map((facet) => [facet, facets[facet]])) as Pick<Facets, Used>;
          return handler(args, { ...used, ...context });
        },
      };
    },
  };
}
