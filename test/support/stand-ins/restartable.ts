import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** An HTTP server that has a loopback port of its own before it starts, and the same one after each restart. */
export async function restartableServer(respond, onStart = (_server) => {}) {
  const sockets = new Set();
  let server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();

  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets) socket.destroy();
    await closed;
  }

  async function start() {
    server = createServer(respond).on('connection', (socket) => sockets.add(socket));
    onStart(server);
    await once(server.listen(port, '127.0.0.1'), 'listening');
  }

  await stop();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${port}`, start, stop };
}
