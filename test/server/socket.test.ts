import { once } from 'node:events';
import { expect, it } from 'vitest';
import { eventually, scratchFolder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';

it('acknowledges pipelined pushes in order, and knows a retry', async () => {
  const { url, all, call } = await startServer();
  const { send, next } = await openSocket(url, { query: '?source=plugin' });
  for (const seq of [1, 2, 2, 4])
    send({ op: 'push', id: `m${seq}`, producer: 'p', seq, events: [{ type: 'note', data: { seq } }] });
  const replies = [await next(), await next(), await next(), await next()];
  expect(replies.filter(({ op }) => op === 'ack')).toMatchObject([
    { id: 'm1', seq: 1, stored: 1, lastId: 1 },
    { id: 'm2', stored: 1, lastId: 2 },
    { id: 'm2', duplicates: 1 },
  ]);
  expect(replies.find(({ op }) => op === 'error')).toMatchObject({ id: 'm4', error: { code: 'sequence_gap' } });
  expect((await all()).map(({ data }) => data.seq)).toEqual([1, 2]);
  expect((await call('recorder_status')).sources).toMatchObject([{ name: 'plugin', connected: true }]);
});

it('answers a bad message with an error, and stays open', async () => {
  const { url } = await startServer();
  const { socket, send, next } = await openSocket(url);
  socket.send('{oops');
  expect(await next()).toMatchObject({ op: 'error', error: { code: 'invalid_body' } });
  send({ op: 'follow', id: 7, afterId: 99 });
  expect(await next()).toMatchObject({ op: 'error', id: 7, error: { code: 'invalid_cursor' } });
  send({ op: 'push', events: [{ type: 'a' }] });
  expect(await next()).toMatchObject({ op: 'ack', stored: 1 });
});

it('follows a filter from a cursor, then live, with heartbeats between', async () => {
  const { url, push } = await startServer({}, scratchFolder(), { heartbeatMs: 300 });
  await push([{ type: 'chat' }, { type: 'chat' }, { type: 'note' }]);
  const { send, next } = await openSocket(url);
  send({ op: 'follow', types: ['chat'], afterId: 1 });
  expect(await next()).toMatchObject({ op: 'events', lastId: 3, events: [{ id: 2 }] });
  expect(await next()).toMatchObject({ op: 'events', lastId: 3, timedOut: true, events: [] });
  await push([{ type: 'chat' }]);
  let page = await next();
  while (page.count === 0) page = await next();
  expect(page.events).toMatchObject([{ id: 4 }]);
});

it('lets a follower that stopped reading catch up from the store, having queued next to nothing for it', async () => {
  const { url, push, recorder } = await startServer();
  const { socket, send, next } = await openSocket(url);
  send({ op: 'follow', afterId: 0 });
  await next();
  socket.pause();
  const events = new Array(100).fill({ type: 'bulk', data: { text: 'x'.repeat(10_000) } });
  for (let batch = 0; batch < 40; batch++) await push(events);
  await recorder.upkeep.settle();
  // Had the server queued all 40 MB, it would be back to waiting for more.
  expect(recorder.log.parkedWaits).toBe(0);

  socket.resume();
  const ids = [];
  while (ids.length < 4000) ids.push(...(await next()).events.map(({ id }) => id));
  expect(ids).toEqual(ids.map((_, index) => index + 1));
});

it('drops a peer that no longer answers, and frees its wait', async () => {
  const { url, recorder } = await startServer({}, scratchFolder(), { heartbeatMs: 30 });
  const { socket, send } = await openSocket(url, { autoPong: false });
  send({ op: 'follow' });
  await once(socket, 'close');
  await eventually(() => expect(recorder.log.parkedWaits).toBe(0));
});
