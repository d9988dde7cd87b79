import { on, once } from 'node:events';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';

/** A client of /v1/ws, whose `next` gives the messages in order. */
export async function openSocket(url, { query = '', ...options } = {}) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws${query}`, options);
  const messages = on(socket, 'message');
  await once(socket, 'open');
  onTestFinished(() => socket.terminate());
  return {
    socket,
    send: (message) => socket.send(JSON.stringify(message)),
    next: async () => JSON.parse((await messages.next()).value[0]),
  };
}
