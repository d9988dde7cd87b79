import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { eventually } from '../support/harness.js';

/** Debian installs the server there. */
const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };

async function freePorts(count) {
  const holders = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(holders.map((holder) => once(holder, 'listening')));
  const ports = holders.map((holder) => holder.address().port);
  await Promise.all(holders.map((holder) => once(holder.close(), 'close')));
  return ports;
}

function natsServer(name, port, folder) {
  let child: ChildProcess;
  let exited: Promise<unknown>;
  return {
    name,
    url: `nats://127.0.0.1:${port}`,
    storeFolder: join(folder, name),
    async start() {
      child = spawn('nats-server', ['-c', join(folder, `${name}.conf`)], { env, stdio: ['ignore', 'ignore', 'pipe'] });
      await once(child, 'spawn');
      exited = once(child, 'close');
      let log = '';
      child.stderr.on('data', (text) => {
        log += text;
      });
      await eventually(() => expect(log).toContain('Server is ready'));
    },
    kill() {
      child?.kill('SIGKILL');
      return exited;
    },
  };
}

/** Real NATS servers on free loopback ports. `extra` is added to each one's configuration; `access` is for our own client. */
async function launch(count, { extra = '', access = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'afterlog-nats-'));
  const ports = await freePorts(2 * count);
  const routes = ports.slice(count).map((port) => `nats://127.0.0.1:${port}`);
  const servers = ports.slice(0, count).map((port, index) => {
    const name = `n${index}`;
    const cluster = `cluster { name: test, listen: "127.0.0.1:${ports[count + index]}", routes: ${JSON.stringify(routes)} }`;
    const lines = [
      `server_name: ${name}`,
      `listen: "127.0.0.1:${port}"`,
      `jetstream { store_dir: ${JSON.stringify(join(folder, name))}, max_file_store: 1TB }`,
      count > 1 ? cluster : '',
      extra,
    ];
    writeFileSync(join(folder, `${name}.conf`), lines.join('\n'));
    return natsServer(name, port, folder);
  });
  await Promise.all(servers.map((server) => server.start()));
  const addresses = servers.map(({ url }) => url);
  const client = await connect({ servers: addresses, maxReconnectAttempts: -1, reconnectTimeWait: 100, ...access });
  const manager = await jetstreamManager(client, { checkAPI: false, timeout: 1000 });
  await eventually(() => manager.getAccountInfo());
  const url = addresses.join(',');
  return {
    url,
    servers,
    client,
    manager,
    /** The `nats` settings of a new cluster of recorders. */
    newStream: (settings = {}) => ({ url, stream: randomUUID(), ...settings }),
    async leaderOf(stream) {
      const { cluster } = await manager.streams.info(stream);
      return servers.find(({ name }) => name === cluster.leader);
    },
    async stop() {
      await client.close();
      await Promise.all(servers.map((server) => server.kill()));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** For one test, which may kill them. */
export async function startNats(count, options) {
  const nats = await launch(count, options);
  onTestFinished(() => nats.stop());
  return nats;
}

/** For all the tests of a file. The object is filled in before the first. */
export function sharedNats(count) {
  const nats = {};
  beforeAll(async () => void Object.assign(nats, await launch(count)));
  afterAll(() => nats.stop());
  return nats;
}
