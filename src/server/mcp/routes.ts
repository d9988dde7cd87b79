import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { FastifyInstance } from 'fastify';
import { AfterlogError } from '../../events/errors.js';
import type { Recorder } from '../../recorder/recorder.js';
import { VERSION } from '../../recorder/version.js';
import type { Caller, Toolbox } from '../../tools/toolbox.js';
import { jsonOf } from '../body.js';
import { callerOf } from '../guard.js';

// Shared, because the SDK would otherwise build one for every request.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

const asText = (result: object) => [{ type: 'text' as const, text: JSON.stringify(result) }];

function mcpServer(toolbox: Toolbox, caller: Caller): Server {
  const server = new Server(
    { name: 'afterlog', version: VERSION },
    { capabilities: { tools: {} }, jsonSchemaValidator },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: toolbox.list(caller).map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    try {
      return { content: asText(await toolbox.call(caller, params.name, params.arguments, { signal })) };
    } catch (error) {
      return { content: asText({ error: AfterlogError.from(error) }), isError: true };
    }
  });
  return server;
}

/** Streamable HTTP without sessions, so that an agent carries on across a restart. */
export function mcpRoutes(app: FastifyInstance, { toolbox }: { recorder: Recorder; toolbox: Toolbox }): void {
  app.post('/mcp', async (request, reply) => {
    const body = await jsonOf(request);
    const server = mcpServer(toolbox, callerOf(request));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    reply.hijack();
    reply.raw.on('close', () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request.raw, reply.raw, body);
  });
  app.route({
    method: ['GET', 'DELETE'],
    url: '/mcp',
    handler: (_, reply) => reply.code(405).header('allow', 'POST').send(),
  });
}
