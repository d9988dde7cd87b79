import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../harness.js';

export function pipeMessage(operation, channel, data = Buffer.alloc(0)) {
  const header = Buffer.alloc(9);
  header.writeUInt32LE(9 + data.length, 0);
  header.writeUInt8(operation, 4);
  header.writeUInt32LE(channel, 5);
  return Buffer.concat([header, data]);
}

export function ipcMessage(opcode, { operation = 3, channel = 1, payload = 'cafe' } = {}) {
  const prefix = Buffer.alloc(32);
  prefix.writeUInt32LE(0x10000a01, 0);
  prefix.writeUInt32LE(0x40000b01, 4);
  prefix.writeBigUInt64LE(1_790_000_000_000n, 8);
  prefix.writeUInt16LE(0x14, 16);
  prefix.writeUInt16LE(opcode, 18);
  return pipeMessage(operation, channel, Buffer.concat([prefix, Buffer.from(payload, 'hex')]));
}

const greetingOf = (version, off) =>
  [
    'SERVER HELLO.',
    ...(version ? [`VERSION: ${version}.`] : []),
    'HOOK STATUS:',
    ...['RECV', 'SEND', 'SEND_LOBBY', ...(version >= '1.2' ? ['CREATE_TARGET'] : [])].map(
      (hook) => `${hook} ${off.includes(hook) ? 'OFF' : 'ON'}.`,
    ),
  ].join(' ');

/** Deucalion's pipe, under a new process id at each start. It unloads when its last reader leaves. */
export function deucalionStandIn({ version = '1.5.0', off = [] } = {}) {
  const folder = scratchFolder();
  const stem = process.platform === 'win32' ? `\\\\.\\pipe\\${basename(folder)}-` : join(folder, 'deucalion-');
  const [readers, received] = [new Set(), []];
  let server = createServer();
  let processId = 100;

  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const reader of readers) reader.destroy();
    await closed;
  }

  async function start() {
    const own = createServer((reader) => {
      readers.add(reader);
      reader.on('error', () => {});
      reader.on('close', () => {
        readers.delete(reader);
        if (readers.size === 0) own.close();
      });
      reader.on('data', (bytes) => received.push(bytes));
      reader.write(pipeMessage(0, 9000, Buffer.from(greetingOf(version, off))));
    });
    server = own;
    await once(server.listen(stem + processId++), 'listening');
  }

  function write(bytes) {
    for (const reader of readers) reader.write(bytes);
  }

  /** Subscribes as the tool that loaded it would, which keeps it loaded. */
  async function hold() {
    await once(
      connect(server.address()).on('error', () => {}),
      'data',
    );
  }

  onTestFinished(stop);
  return { path: `${stem}*`, received, start, stop, write, hold };
}
