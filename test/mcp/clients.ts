import * as newer from '@modelcontextprotocol/client';
import * as newerStdio from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { MAIN } from '../support/command.js';
import { eventually } from '../support/harness.js';

const identity = { name: 'test', version: '1' };

/** Port 0, so that no recorder that a bridge starts can take the default one. */
const bridge = ({ data, modules, flags = ['--no-start'] }) => ({
  command: process.execPath,
  args: [MAIN, 'stdio', '--data', data, ...flags, ...(modules ? ['--modules', modules] : [])],
  env: { AFTERLOG_PORT: '0' },
  stderr: 'ignore',
});

function addressOf({ url, token, modules }, path) {
  const address = new URL(path, url);
  for (const [key, value] of Object.entries({ token, modules })) if (value) address.searchParams.set(key, value);
  return address;
}

async function connect(client, transport) {
  const isNewer = client instanceof newer.Client;
  const hints = [];
  client.fallbackNotificationHandler = async ({ method, params }) => hints.push(params?.uri ?? method);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return {
    client,
    hints,
    /** Parses a result, and throws a tool's error with its code. */
    async call(name, args = {}, options = {}) {
      const params = { name, arguments: args };
      const { content, isError } = await (isNewer
        ? client.callTool(params, options)
        : client.callTool(params, undefined, options));
      const result = JSON.parse(content[0].text);
      if (isError) throw Object.assign(new Error(result.error.message), result.error);
      return result;
    },
    read: async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text),
    /** Asks for changes to the list of tools and to these resources, as the revision does it. */
    async watch(uris) {
      if (isNewer) await client.listen({ toolsListChanged: true, resourceSubscriptions: uris });
      else for (const uri of uris) await client.subscribeResource({ uri });
    },
  };
}

const older = (transport) => connect(new Client(identity), transport);
const pinned = (transport) =>
  connect(new newer.Client(identity, { versionNegotiation: { mode: { pin: '2026-07-28' } } }), transport);

/** Each takes a recorder's `url` and `data`, its `token` if it has one, and any `modules` to ask for. */
export const CLIENTS = {
  'Streamable HTTP': (place, options) => older(new StreamableHTTPClientTransport(addressOf(place, '/mcp'), options)),
  SSE: (place) => older(new SSEClientTransport(addressOf(place, '/sse'))),
  stdio: (place) => older(new StdioClientTransport(bridge(place))),
  '2026-07-28 over HTTP': (place) => pinned(new newer.StreamableHTTPClientTransport(addressOf(place, '/mcp'))),
  '2026-07-28 over stdio': (place) => pinned(new newerStdio.StdioClientTransport(bridge(place))),
};

export const untilParked = ({ call }, count) =>
  eventually(async () => expect((await call('recorder_status')).parkedWaits).toBe(count));
