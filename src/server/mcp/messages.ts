import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { AfterlogError } from '../../common/errors.js';
import { type Data, isData } from '../../events/event.js';
import type { Capability } from '../../tools/permissions/capabilities.js';
import type { Tool } from '../../tools/tool.js';

/** The protocol revision that a message declares. Messages of revisions before 2026-07-28 declare none. */
export function revisionOf(message: unknown): string | undefined {
  const meta = isData(message) && isData(message.params) ? message.params._meta : undefined;
  const revision = isData(meta) ? meta['io.modelcontextprotocol/protocolVersion'] : undefined;
  return typeof revision === 'string' ? revision : undefined;
}

/** Lists only the annotations that differ from MCP's defaults, which assume a destructive, open-world tool. */
function annotationsOf({ capabilities }: Tool): ToolAnnotations {
  const has = (...wanted: Capability[]) => capabilities.some((capability) => wanted.includes(capability));
  const onlyReads = capabilities.every((capability) => capability === 'read');
  return {
    ...(onlyReads && { readOnlyHint: true }),
    ...(!onlyReads && !has('discard', 'settings') && { destructiveHint: false }),
    ...(!has('network') && { openWorldHint: false }),
  };
}

export function listingOf(tool: Tool): Data {
  const { name, description, inputSchema } = tool;
  return { name, description, inputSchema, annotations: annotationsOf(tool) };
}

/** Returns text without `structuredContent`, because clients disagree on which of the two the model is shown. */
export const resultOf = (value: object): CallToolResult => ({
  content: [{ type: 'text', text: JSON.stringify(value) }],
});

export const failureOf = (error: AfterlogError): CallToolResult => ({ ...resultOf({ error }), isError: true });

export const interrupted = () =>
  new AfterlogError(
    'unavailable',
    'The connection to the recorder broke during this call. Repeat a read or a wait with the same cursor; check whether a change took effect first.',
  );
