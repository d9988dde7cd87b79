import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished, vi } from 'vitest';
import { Recorder } from '../../src/recorder/index.js';
import { serve } from '../../src/server/server.js';
import { Toolbox } from '../../src/tools/toolbox.js';

/** Removed after the test, once everything opened later has been closed. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'afterlog-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const folderBytes = (folder) =>
  readdirSync(folder).reduce(
    (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

/** Retries an assertion until it holds. */
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 40 });

/** Every event that matches, oldest first, through any `call(tool, args)`. */
export async function readAll(call, filter = {}) {
  const events = [];
  for (let page = { lastId: 0, hasMore: true }; page.hasMore; ) {
    page = await call('query_events', { ...filter, afterId: page.lastId, count: 5000, maxBytes: 1 << 20 });
    events.push(...page.events);
  }
  return events;
}

/** A recorder in this process, on real SQLite, with its tools called as the owner. */
export async function openRecorder(settings = {}, data = scratchFolder()) {
  const warnings = [];
  const recorder = await Recorder.open({ data, settings, warn: (message) => warnings.push(message) });
  onTestFinished(() => recorder.close());
  const toolbox = new Toolbox(recorder);
  const call = async (tool, args = {}) => JSON.parse(JSON.stringify(await toolbox.call('owner', tool, args)));
  return {
    recorder,
    data,
    warnings,
    call,
    push: (events, options) => recorder.push(events, options),
    all: (filter) => readAll(call, filter),
    importBytes: (content, options) =>
      recorder.importer.import(Readable.from([Buffer.from(content)]), { name: 'test.log', ...options }),
    async reopen(changed = settings) {
      await recorder.close();
      return openRecorder(changed, data);
    },
  };
}

export async function postJson(url, body, headers = {}) {
  const text = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const response = await fetch(url, {
    method: 'POST',
    body: text,
    headers: { 'content-type': 'application/json', ...headers },
  });
  return { status: response.status, headers: response.headers, body: await response.json() };
}

/** The same, served on loopback with its connectors running. Port 0 picks a free one. */
export async function startServer(settings = {}, data = scratchFolder(), options = {}) {
  const opened = await openRecorder({ port: 0, ...settings }, data);
  const server = await serve(opened.recorder, options);
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= server.close();
    return closing;
  };
  onTestFinished(close);
  return {
    ...opened,
    url: server.url,
    close,
    post: (path, body, headers) => postJson(server.url + path, body, headers),
    /** On the same port and data. */
    async restart(changed = settings) {
      await close();
      return startServer({ ...changed, port: Number(new URL(server.url).port) }, data, options);
    },
  };
}

/** The official SDK's client. `call` parses a result, and throws a tool's error with its code. */
export async function connectMcp(url, headers = {}) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  async function call(name, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const result = JSON.parse(content[0].text);
    if (isError) throw Object.assign(new Error(result.error.message), result.error);
    return result;
  }
  return { client, call };
}
