import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Consumer, Producer } from '../../src/client/index.js';
import { startServer } from '../support/harness.js';

const upTo = (count) => Array.from({ length: count }, (_, n) => n);

/** Passes each request on, and loses every other reply. */
async function lossyProxy(target) {
  let requests = 0;
  const proxy = createServer(async (request, response) => {
    const headers = {
      'afterlog-producer': request.headers['afterlog-producer'],
      'afterlog-seq': request.headers['afterlog-seq'],
    };
    const reply = await fetch(target + request.url, { method: 'POST', headers, body: await buffer(request) });
    if (requests++ % 2 === 0) response.destroy();
    else response.end(await reply.text());
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return { url: `http://127.0.0.1:${proxy.address().port}`, requests: () => requests };
}

it('sends a burst as one batch, and stores it once though replies are lost', async () => {
  const { url, all } = await startServer();
  const proxy = await lossyProxy(url);
  const producer = new Producer({ url: proxy.url, source: 'my plugin' });
  for (const n of upTo(500)) producer.push({ type: 'note', data: { n } });
  expect(await producer.flush()).toMatchObject({ stored: 0, duplicates: 500, lastId: 500 });
  expect(proxy.requests()).toBe(2);
  expect((await all({ sources: ['my plugin'] })).map(({ data }) => data.n)).toEqual(upTo(500));
});

it('tells of each rejected event, and sends the rest', async () => {
  const { url } = await startServer();
  const rejected = [];
  const producer = new Producer({ url, onRejected: (event) => rejected.push(event.type) });
  for (const event of [
    { type: 'a' },
    { type: 'bad', kind: '?' },
    { type: 'huge', data: { text: 'x'.repeat(17 << 20) } },
  ]) {
    await producer.push(event);
  }
  expect(await producer.flush()).toMatchObject({ stored: 1, rejected: 2 });
  expect(rejected.sort()).toEqual(['bad', 'huge']);
});

it('reports a refusal, and keeps the events for another try', async () => {
  const locked = await startServer({ token: 'secret' });
  const producer = new Producer({ url: locked.url });
  await producer.push({ type: 'note' });
  await expect(producer.flush()).rejects.toMatchObject({ code: 'unauthorized' });
  await locked.restart({});
  expect(await producer.flush()).toMatchObject({ stored: 1 });
});

it('produces and consumes across a restart, missing and repeating nothing', async () => {
  const first = await startServer({ token: 'secret' });
  const options = { url: first.url, token: 'secret' };
  const seen = [];
  const consuming = (async () => {
    for await (const page of new Consumer(options).follow({ types: ['note'], afterId: 0 })) {
      if (seen.push(...page.events.map(({ data }) => data.n)) >= 200) break;
    }
  })();
  const producer = new Producer(options);
  for (const n of upTo(100)) await producer.push({ type: 'note', data: { n } });
  await producer.flush();
  await first.close();
  for (const n of upTo(100)) await producer.push({ type: 'note', data: { n: 100 + n } });
  await first.restart();
  await Promise.all([producer.flush(), consuming]);
  expect(seen).toEqual(upTo(200));
});

it('ends a follow when its signal aborts', async () => {
  const { url } = await startServer();
  const pages = new Consumer({ url }).follow({ signal: AbortSignal.timeout(50) });
  expect(await pages.next()).toEqual({ done: true, value: undefined });
});

it('counts an age back once, so that a slow consumer skips nothing', async () => {
  const { url, push } = await startServer();
  await push([{ type: 'a' }, { type: 'b' }]);
  const pages = new Consumer({ url }).follow({ since: '1h', count: 1 });
  expect((await pages.next()).value.events).toMatchObject([{ type: 'a' }]);
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 7_200_000);
  onTestFinished(() => later.mockRestore());
  await push([{ type: 'c' }]);
  expect((await pages.next()).value.events).toMatchObject([{ type: 'b' }]);
});
