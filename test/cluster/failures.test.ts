import { cpSync, rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { numbered, numbersOf, postBatch, spawnWith } from '../contract/promises.js';
import { eventually, openRecorder, readAll, scratchFolder } from '../support/harness.js';
import { startNats } from './nats.js';

const BATCH = 20;
const PRODUCERS = ['ash', 'birch', 'cedar', 'elm'];

const health = (node) =>
  fetch(`${node.url}/health?ready`).then(async (reply) => ({ code: reply.status, ...(await reply.json()) }));

/** Tries each node in turn, as a client behind a load balancer would. Only a dead node or a retryable error is tried again. */
async function onAnyNode(nodes, turn, attempt) {
  const giveUpAt = performance.now() + 45_000;
  for (let next = turn; ; next++) {
    try {
      return await attempt(nodes[next % nodes.length]);
    } catch (error) {
      if (!(error.retryable || error instanceof TypeError) || performance.now() > giveUpAt) throw error;
      await setTimeout(10);
    }
  }
}

it('loses and repeats nothing when a recorder dies under load, and then the leader of the stream', async () => {
  const nats = await startNats(3);
  const settings = { nats: nats.newStream() };
  const nodes = await Promise.all([spawnWith(settings), spawnWith(settings)]);
  const acknowledged = new Map(PRODUCERS.map((name) => [name, 0]));
  let isOver = false;

  const store = (events, name, seq) =>
    onAnyNode(nodes, seq, async (node) => {
      const { body } = await postBatch(node, events, name, seq);
      if (body.error) throw body.error;
    });
  async function produce(name) {
    for (let seq = 0; !isOver; seq++) {
      await store(numbered(seq * BATCH, BATCH, name), name, seq);
      acknowledged.set(name, (seq + 1) * BATCH);
    }
  }
  const seen = [];
  async function watch() {
    for (let cursor = { afterId: 0 }, turn = 0; seen.at(-1)?.type !== 'end'; turn++) {
      const page = await onAnyNode(nodes, turn, ({ call }) =>
        call('events_wait', { ...cursor, count: 1000, maxBytes: 1 << 20, timeoutMs: 200 }),
      );
      expect(page.historyLost).toBe(false);
      seen.push(...page.events);
      cursor = { afterId: page.lastId, streamId: page.streamId };
    }
  }
  async function progress() {
    const before = new Map(acknowledged);
    await eventually(() => {
      for (const [name, count] of acknowledged) expect(count).toBeGreaterThan(before.get(name) + 20 * BATCH);
    });
  }

  const [producing, watching] = [Promise.all(PRODUCERS.map(produce)), watch()];
  await progress();
  await nodes[0].stop('SIGKILL');
  await progress();
  await (await nats.leaderOf(settings.nats.stream)).kill();
  await progress();
  nodes[0] = await spawnWith(settings, nodes[0].data);
  await progress();
  isOver = true;
  await producing;
  // While the dead server is still drawn for its consumer, the restarted node listens but refuses. It must recover.
  await eventually(async () => expect((await postBatch(nodes[0], [{ type: 'end' }], 'end', 0)).status).toBe(200));
  await watching;

  for (const [name, count] of acknowledged) {
    expect(numbersOf(seen.filter(({ type }) => type === name))).toEqual(numbersOf(numbered(0, count)));
  }
  for (const { call } of nodes) expect(await readAll(call)).toEqual(seen);
});

it('refuses writes as retryable and goes on reading while NATS has no quorum, even after a restart', async () => {
  const nats = await startNats(3);
  const settings = { nats: nats.newStream({ timeoutMs: 2000 }) };
  let node = await spawnWith(settings);
  await node.call('events_subscribe', { name: 'all' });
  await postBatch(node, numbered(0, 2), 'game', 0);
  expect(await health(node)).toMatchObject({ code: 200, status: 'ok', ready: true, lag: 0 });

  // The leader is spared, since it goes on answering for a while as if nothing had happened.
  const leader = await nats.leaderOf(settings.nats.stream);
  const lost = nats.servers.filter((server) => server !== leader);
  await Promise.all(lost.map((server) => server.kill()));
  await expect(node.call('events_wait', { afterId: 99 })).rejects.toMatchObject({ code: 'unavailable' });
  const refused = { status: 503, body: { error: { code: 'unavailable', retryable: true } } };
  expect(await postBatch(node, numbered(2, 2), 'game', 1)).toMatchObject(refused);
  expect(await health(node)).toMatchObject({ code: 503, status: 'degraded', ready: false });
  expect(numbersOf((await node.call('events_wait', { subscription: 'all', afterId: 1 })).events)).toEqual([1]);

  expect((await node.stop()).code).toBe(0);
  node = await spawnWith(settings, node.data);
  expect(numbersOf(await readAll(node.call))).toEqual([0, 1]);
  await expect(node.call('events_wait', { afterId: 99 })).rejects.toMatchObject({ code: 'unavailable' });

  await Promise.all(lost.map((server) => server.start()));
  await eventually(async () => expect((await postBatch(node, numbered(2, 2), 'game', 1)).status).toBe(200));
  expect(numbersOf(await readAll(node.call))).toEqual([0, 1, 2, 3]);
  expect(await health(node)).toMatchObject({ code: 200, ready: true });
});

it('stops writing, and says so, when NATS comes back without messages that it had confirmed', async () => {
  const nats = await startNats(1);
  const [server] = nats.servers;
  const settings = { nats: nats.newStream({ timeoutMs: 1000 }) };
  const node = await openRecorder(settings);
  const flushed = scratchFolder();
  await node.push(numbered(0, 1));
  cpSync(server.storeFolder, flushed, { recursive: true });
  await node.push(numbered(1, 1));
  await server.kill();
  rmSync(server.storeFolder, { recursive: true });
  cpSync(flushed, server.storeFolder, { recursive: true });
  await server.start();

  const expectStopped = async () => {
    await eventually(() => expect(node.recorder.cluster.status.error).toContain('lacks messages'));
    await expect(node.push(numbered(2, 1))).rejects.toMatchObject({ code: 'unavailable' });
    expect(numbersOf(await node.all())).toEqual([0, 1]);
  };
  await expectStopped();
  // The stream grows past this node's place again, with other messages.
  await (await openRecorder(settings)).push(numbered(5, 1));
  await setTimeout(2000);
  await expectStopped();
});
