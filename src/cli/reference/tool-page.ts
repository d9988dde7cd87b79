import type { z } from 'zod';
import { groupBy } from '../../common/collections.js';
import { isData } from '../../events/event.js';
import { TOOLS } from '../../tools/catalog.js';
import { isMutating, RISKS } from '../../tools/permissions/capabilities.js';
import type { Tool } from '../../tools/tool.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `<!-- biome-ignore-all format: generated -->

# Tools

Generated from the tools' declarations by \`npm run generate\`. Call a tool over [MCP](mcp.md), with
\`POST /v1/tools/<name>\`, or with \`afterlog call <name>\`. The same arguments are in
[schemas/tools.json](../schemas/tools.json). A *mutating* tool is offered to agents only if \`allowMutatingTools\` is on.`;

const code = (value: unknown) => `\`${value}\``;
const prose = (text: string) => text.replaceAll('<', '&lt;');
const row = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head: string[], rows: string[][]) => [head, head.map(() => '---'), ...rows].map(row).join('\n');

function fieldsOf({ properties = {} }: JsonSchema): [string, JsonSchema][] {
  return Object.entries(properties).map(([name, schema]) => [name, isData(schema) ? schema : {}]);
}

function typeOf(schema: JsonSchema): string {
  const { type, items, minimum, maximum } = schema;
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (isData(items)) return `list of ${typeOf(items)}`;
  if (schema.properties) {
    const fields = fieldsOf(schema).map(([name, inner]) => `${code(name)}: ${typeOf(inner)}`);
    return `{${fields.join('; ')}}`;
  }
  return [type, minimum !== undefined && `from ${minimum}`, maximum !== undefined && `up to ${maximum}`]
    .filter(Boolean)
    .join(' ');
}

function argumentsOf({ inputSchema }: Tool): string {
  const rows = fieldsOf(inputSchema).map(([name, schema]) => {
    const fallback = schema.default === undefined ? '' : code(JSON.stringify(schema.default));
    return [
      code(name),
      typeOf(schema),
      inputSchema.required?.includes(name) ? 'required' : fallback,
      prose(schema.description ?? ''),
    ];
  });
  return rows.length > 0 ? table(['Argument', 'Type', 'Default', 'Notes'], rows) : 'It takes no arguments.';
}

function sectionOf(tool: Tool): string[] {
  const capabilities = tool.capabilities.map((capability) => `${code(capability)} (risk: ${RISKS[capability]})`);
  const needs = `Capabilities: ${capabilities.join(', ') || 'none'}.${isMutating(tool) ? ' Mutating.' : ''}`;
  return [`### ${tool.name}`, prose(tool.description), needs, argumentsOf(tool)];
}

export function toolPage(): string {
  const modules = [...groupBy(TOOLS, ({ module }) => module)];
  const index = modules.map(([module, tools]) => [
    code(module),
    tools.map(({ name }) => `[${name}](#${name})`).join(', '),
  ]);
  const sections = modules.flatMap(([module, tools]) => [`## The ${module} module`, ...tools.flatMap(sectionOf)]);
  return [INTRODUCTION, table(['Module', 'Tools'], index), ...sections].join('\n\n');
}
