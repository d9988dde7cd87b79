import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { numbered, numbersOf, spawnWith } from '../contract/promises.js';
import { eventually, readAll, scratchFolder, startServer } from '../support/harness.js';
import { sharedNats, startNats } from './nats.js';

const nats = sharedNats(1);

const isConnected = async ({ call }) => (await call('recorder_status')).sources.some(({ connected }) => connected);
const stepsOn = async ({ call }) => numbersOf(await readAll(call, { types: ['step'] }));
const range = (count) => numbersOf(numbered(0, count));

/** Two nodes with the same connector, the one that runs it first. */
async function pairWith(connector) {
  const settings = { nats: nats.newStream({ leaseMs: 1500 }), connectors: [connector] };
  const holder = await spawnWith(settings);
  await eventually(async () => expect(await isConnected(holder)).toBe(true));
  return [holder, await spawnWith(settings)];
}

describe('a connector in a cluster', () => {
  it.each(['SIGKILL', 'SIGTERM'])('runs on one node, and moves with its position after %s', async (signal) => {
    const path = join(scratchFolder(), 'events.ndjson');
    const write = (from) =>
      appendFileSync(
        path,
        numbered(from, 10)
          .map((event) => `${JSON.stringify(event)}\n`)
          .join(''),
      );
    writeFileSync(path, '');
    const [holder, standby] = await pairWith({ type: 'file', path });
    write(0);
    await eventually(async () => expect(await stepsOn(standby)).toEqual(range(10)));
    expect(await isConnected(standby)).toBe(false);

    write(10);
    await holder.stop(signal);
    write(20);
    await eventually(async () => expect(await stepsOn(standby)).toEqual(range(30)));
  });

  it('stores nothing from a node that was frozen while its lease moved', async () => {
    const [holder, standby] = await pairWith({ type: 'nats', url: nats.url, subjects: ['frozen'], timeoutMs: 60_000 });
    const publish = (n) => nats.client.publish('frozen', JSON.stringify(numbered(n, 1)));
    holder.child.kill('SIGSTOP');
    await eventually(async () => expect(await isConnected(standby)).toBe(true));
    publish(0);
    await eventually(async () => expect(await stepsOn(standby)).toEqual([0]));
    holder.child.kill('SIGCONT');
    await eventually(async () => expect(await isConnected(holder)).toBe(false));
    publish(1);
    await eventually(async () => expect(await stepsOn(holder)).toEqual([0, 1]));
    expect(await readAll(standby.call, { types: ['gap'] })).toHaveLength(1);
  });
});

describe('the nats connector', () => {
  async function listening(server, subjects) {
    const recorder = await startServer({ connectors: [{ type: 'nats', name: 'game', url: server.url, subjects }] });
    await eventually(async () => expect(await isConnected(recorder)).toBe(true));
    return recorder;
  }

  it('records events as they are and other JSON under its subject, once each, and counts the rest', async () => {
    const { all, call } = await listening(nats, ['game.>', 'game.*.events']);
    const messages = [
      '{"type":"spawn","data":{"x":1}}',
      'not JSON',
      '[{"type":"a"},{"type":"b"}]',
      '{"type":"elf","hp":3}',
      '7',
    ];
    nats.client.publish('lobby', '{"type":"unwanted"}');
    for (const message of messages) nats.client.publish('game.eu.events', message);
    await eventually(async () =>
      expect(await all({ kinds: ['data'] })).toMatchObject([
        { source: 'game', type: 'spawn', data: { x: 1 } },
        { type: 'a' },
        { type: 'b' },
        { type: 'message', subject: 'game.eu.events', data: { type: 'elf', hp: 3 } },
        { type: 'message', data: { value: 7 } },
      ]),
    );
    expect((await call('recorder_status')).sources).toMatchObject([{ name: 'game', rejected: 1 }]);
  });

  it('stores or counts every message of a flood', async () => {
    const { call, all } = await listening(nats, ['flood']);
    const message = JSON.stringify({ text: 'x'.repeat(1000) });
    for (let n = 0; n < 30_000; n++) nats.client.publish('flood', message);
    await eventually(async () => {
      const missed = (await all({ types: ['gap'] })).reduce((sum, { data }) => sum + data.missed, 0);
      expect((await call('events_stats', { types: ['message'] })).matched + missed).toBe(30_000);
    });
  });

  it('records an outage of NATS as a gap', async () => {
    const own = await startNats(1);
    const { all } = await listening(own, ['game']);
    await own.servers[0].kill();
    await own.servers[0].start();
    const types = async () => (await all()).map(({ type }) => type);
    await eventually(async () => expect(await types()).toEqual(['source_up', 'source_down', 'gap', 'source_up']));
  });
});
