import { expect, it } from 'vitest';
import { describePromises } from '../contract/promises.js';
import { openRecorder } from '../support/harness.js';
import { sharedNats } from './nats.js';

const nats = sharedNats(3);

describePromises(() => ({ nats: nats.newStream() }));

it('gives nodes that start together on a new stream one log', async () => {
  for (let round = 0; round < 5; round++) {
    const settings = { nats: nats.newStream() };
    const nodes = await Promise.all([1, 2, 3].map(() => openRecorder(settings)));
    const acks = await Promise.all(nodes.map(({ push }) => push([{ type: 'step' }])));
    expect(acks.map(({ lastId }) => lastId).sort()).toEqual([1, 2, 3]);
    await Promise.all(nodes.map(({ recorder }) => recorder.close()));
  }
});
