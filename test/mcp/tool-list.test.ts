import { describe, expect, test } from 'vitest';
import { connectMcp, startServer } from '../support/harness.js';
import { CLIENTS } from './clients.js';

const SCALARS = ['string', 'number', 'integer', 'boolean'];
const KEYWORDS = new Set([
  'type',
  'description',
  'default',
  'enum',
  'items',
  'properties',
  'required',
  'additionalProperties',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'pattern',
]);

/** As it is on the wire, before a client's parser has dropped anything. */
async function listTools(settings) {
  const { body } = await (await startServer(settings)).post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
  return body.result.tools;
}

/** An argument is a scalar or a list; a list holds scalars, or records whose fields are scalars or lists of scalars. */
function expectFlat(schema, path, allowedTypes) {
  expect(
    Object.keys(schema).filter((key) => !KEYWORDS.has(key)),
    path,
  ).toEqual([]);
  expect(allowedTypes, path).toContain(schema.type);
  if (schema.type === 'array')
    expectFlat(schema.items ?? {}, `${path}[]`, path.includes('[]') ? SCALARS : [...SCALARS, 'object']);
  for (const [name, inner] of Object.entries(schema.properties ?? {})) {
    expectFlat(inner, `${path}.${name}`, [...SCALARS, 'array']);
  }
}

test('every schema is flat, with no union, reference or output schema', async () => {
  const tools = await listTools({ allowMutatingTools: true });
  expect(tools.length).toBeGreaterThan(20);
  for (const { name, description, inputSchema, annotations, ...rest } of tools) {
    expect(name).toMatch(/^[a-z_]{1,40}$/);
    expect(Buffer.byteLength(description), name).toBeLessThan(1000);
    expect(rest, name).toEqual({});
    expectFlat(inputSchema, name, ['object']);
  }
});

test('the default list is under 32,000 bytes', async () => {
  expect(Buffer.byteLength(JSON.stringify({ tools: await listTools() }))).toBeLessThan(32_000);
});

test('annotations say what a tool may do', async () => {
  const tools = await listTools({ allowMutatingTools: true });
  const annotations = Object.fromEntries(tools.map((tool) => [tool.name, tool.annotations]));
  expect(annotations.query_events).toEqual({ readOnlyHint: true, openWorldHint: false });
  expect(annotations.events_wait).toEqual({ readOnlyHint: true, openWorldHint: false });
  expect(annotations.network_capture_start).toEqual({ destructiveHint: false, openWorldHint: false });
  expect(annotations.network_opcode_refresh).toEqual({ destructiveHint: false });
});

describe.each(['Streamable HTTP', '2026-07-28 over HTTP'])('arguments over %s', (name) => {
  test('strings, nulls and empty values give the same result as clean ones', async () => {
    const server = await startServer();
    await server.push([1, 2, 3, 4].map((n) => ({ type: n < 4 ? 'tick' : 'tock', data: { n } })));
    const { call } = await CLIENTS[name](server);
    const clean = { types: ['tick'], where: ['n > 1'], afterId: 0, count: 1, includeImported: false };
    const expected = await call('query_events', clean);
    expect(expected).toMatchObject({ hasMore: true, events: [{ data: { n: 2 } }] });
    for (const sloppy of [
      { types: '["tick"]', where: '["n > 1"]', afterId: '0', count: '1', includeImported: 'false' },
      { ...clean, types: 'tick', where: 'n > 1' },
      { ...clean, kinds: null, subject: null, since: null, contains: null, maxBytes: null },
      { ...clean, kinds: [], sources: ['null'], subject: '', since: '', before: 0, streamId: 'null', maxBytes: 0 },
      JSON.stringify(clean),
    ]) {
      expect(await call('query_events', sloppy)).toEqual(expected);
    }
    expect(await call('query_events', null)).toEqual(await call('query_events', {}));
  });
});

test('every tool answers an unknown argument with the valid names', async () => {
  const { client, call } = await connectMcp((await startServer()).url);
  for (const { name, inputSchema } of (await client.listTools()).tools) {
    const { code, message } = await call(name, { noSuchArgument: 1 }).catch((error) => error);
    expect(code, name).toBe('invalid_argument');
    for (const valid of Object.keys(inputSchema.properties)) expect(message).toContain(valid);
  }
});
