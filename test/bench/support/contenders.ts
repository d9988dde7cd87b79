import { execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { SHIPPED_MAIN, spawnRecorder } from '../../support/command.js';
import { eventually, scratchFolder } from '../../support/harness.js';
import { openSocket } from '../../support/socket.js';
import { processUse, round, throughput } from './measure.js';

// Each contender starts empty on loopback, and gives `send(lines)`, which resolves on acknowledgement, and `stop()`.

export const RELEASE = 'd8bf8f6';
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
const CEILING = `require('node:http').createServer((request, response) => {
  const pieces = [];
  request.on('data', (piece) => pieces.push(piece)).on('end', () =>
    response.end(JSON.stringify({ stored: JSON.parse(Buffer.concat(pieces).toString()).length, throttled: 0 })));
}).listen(Number(process.argv[1]), '127.0.0.1', () => console.log('ready'))`;

/** Hands each pushed event to the parked reader and keeps nothing: the least that a wake over HTTP can take. */
const RELAY = `const [readers, events] = [[], []];
require('node:http').createServer(async (request, response) => {
  const body = await require('node:stream/consumers').json(request);
  if (Array.isArray(body)) events.push(...body);
  else if (body.timeoutMs !== 0) readers.push(response);
  if (events.length > 0) readers.pop()?.end(JSON.stringify({ events: events.splice(0) }));
  if (Array.isArray(body) || body.timeoutMs === 0) response.end('{"stored":1,"throttled":0}');
}).listen(Number(process.argv[1]), '127.0.0.1', () => console.log('ready'))`;

export const isInstalled = (program) => spawnSync(program, ['--version'], { env }).status === 0;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function startProgram(program, args, ready) {
  const child = spawn(program, args.map(String), { env });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (piece) => {
      output += piece;
    });
  }
  const exited = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL'));
  await eventually(() => expect(output).toMatch(ready));
  return () => child.kill() && exited;
}

export function httpPoster(url, headers = {}) {
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  return async (path, body) => {
    const [response] = await once(request(url + path, { method: 'POST', agent, headers }).end(body), 'response');
    const result = JSON.parse(await text(response));
    if (response.statusCode !== 200) throw new Error(JSON.stringify(result));
    return result;
  };
}

function checked(ack, lines) {
  if (ack.stored + ack.throttled !== lines.length)
    throw new Error(`Not all were taken: ${JSON.stringify(ack).slice(0, 300)}`);
}

function overHttp(url) {
  const post = httpPoster(url);
  return async (lines) => checked(await post('/v1/events', `[${lines.join(',')}]`), lines);
}

export async function afterlogOverHttp(data = scratchFolder(), main = undefined) {
  const recorder = await spawnRecorder(data, [], { main });
  const post = httpPoster(recorder.url);
  const tool = (name, args = {}) => post(`/v1/tools/${name}`, JSON.stringify(args));
  return { ...recorder, data, send: overHttp(recorder.url), tool };
}

/** The command of the last release, which is built from git on first use. */
export function releasedMain() {
  const folder = resolve('build', RELEASE);
  const main = join(folder, 'dist/cli/main.js');
  if (existsSync(main)) return main;
  mkdirSync(folder, { recursive: true });
  execSync(`git archive ${RELEASE} | tar -x -C ${folder} && npx --no -- tsc --noCheck -p ${folder}`);
  return main;
}

export const VERSIONS = { Afterlog: () => undefined, [RELEASE]: releasedMain };

export function timedImport(file, data, main = SHIPPED_MAIN) {
  const start = performance.now();
  const args = ['--import', PRINT_PEAK, main, 'import', file, '--json', '--data', data];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  const peakKiB = Math.max(...[...stderr.matchAll(/peak (\d+)/g)].map(([, kiB]) => Number(kiB)));
  return {
    report: JSON.parse(stdout),
    seconds: round((performance.now() - start) / 1000),
    peakMb: round(peakKiB / 976.6),
  };
}

/** A stopped store of these batches. */
export async function filled(batches, main = undefined) {
  const writer = await afterlogOverHttp(undefined, main);
  await throughput(batches, writer.send);
  const { peakMb } = processUse(writer.child.pid);
  await writer.stop();
  return { data: writer.data, peakMb };
}

/** DuckDB on one thread, reading a zstd Parquet file of the events at each query. */
export async function duckDb(lines) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const [json, parquet] = ['events.ndjson', 'events.parquet'].map((name) => join(scratchFolder(), name));
  writeFileSync(json, lines.join('\n'));
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  onTestFinished(() => instance.closeSync());
  await connection.run(`COPY (SELECT * EXCLUDE (data), unnest(data) FROM read_json('${json}', sample_size = -1))
    TO '${parquet}' (COMPRESSION zstd); CREATE VIEW events AS FROM '${parquet}'`);
  const rows = async (sql) => (await connection.runAndReadAll(sql)).getRowsJS();
  return { rows, bytes: statSync(parquet).size };
}

export async function afterlogOverSocket() {
  const recorder = await afterlogOverHttp();
  const { socket, next } = await openSocket(recorder.url);
  async function send(lines) {
    socket.send(`{"op":"push","events":[${lines.join(',')}]}`);
    checked(await next(), lines);
  }
  return { ...recorder, send };
}

async function bareServer(script) {
  const port = await freePort();
  const stop = await startProgram(process.execPath, ['-e', script, port], /ready/);
  const url = `http://127.0.0.1:${port}`;
  return { url, stop, send: overHttp(url) };
}

export const ceiling = () => bareServer(CEILING);
export const relay = () => bareServer(RELAY);

/** Calls tools over MCP with no SDK, whose client alone takes longer than the recorder does. */
export function mcpCaller({ url }) {
  const post = httpPoster(url, { 'content-type': 'application/json', 'mcp-session-id': 'bench' });
  let id = 0;
  return async (name, args) => {
    const request = { jsonrpc: '2.0', id: ++id, method: 'tools/call', params: { name, arguments: args } };
    return JSON.parse((await post('/mcp', JSON.stringify(request))).result.content[0].text);
  };
}

export async function redis() {
  const [port, data] = [await freePort(), scratchFolder()];
  const flags = [
    '--bind',
    '127.0.0.1',
    '--port',
    port,
    '--dir',
    data,
    '--save',
    '',
    '--appendonly',
    'yes',
    '--appendfsync',
    'everysec',
  ];
  const stopServer = await startProgram('redis-server', flags, /Ready to accept/);
  const [client, reader] = [new Redis(port, '127.0.0.1'), new Redis(port, '127.0.0.1')];
  const disconnect = () => [client, reader].map((connection) => connection.disconnect());
  onTestFinished(() => void disconnect());
  async function send(lines) {
    const results = await client.pipeline(lines.map((line) => ['xadd', 'events', '*', 'json', line])).exec();
    for (const [error] of results) if (error) throw error;
  }
  function stop() {
    disconnect();
    return stopServer();
  }
  return { data, send, stop, client, reader };
}

export async function jetStream() {
  const [port, data] = [await freePort(), scratchFolder()];
  const stopServer = await startProgram(
    'nats-server',
    ['-a', '127.0.0.1', '-p', port, '-js', '-sd', data],
    /Server is ready/,
  );
  const connection = await connect({ servers: `127.0.0.1:${port}` });
  await (await jetstreamManager(connection)).streams.add({ name: 'events', subjects: ['events'], storage: 'file' });
  const stream = jetstream(connection, { timeout: 60_000 });
  return {
    data,
    send: (lines) => Promise.all(lines.map((line) => stream.publish('events', line))),
    stop: () => connection.close().then(stopServer),
  };
}
