import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readPacket } from '../../src/events/packet.js';
import { deucalionStandIn, ipcMessage, pipeMessage } from '../support/stand-ins/deucalion.js';
import { FAILING, OUTAGE, recording } from './running.js';

const live = ({ path }) => [{ type: 'deucalion', path }];

async function connected() {
  const pipe = deucalionStandIn();
  await pipe.start();
  const recorder = await recording(live(pipe));
  await recorder.untilCount('source_up', 1);
  return { pipe, ...recorder };
}

test('packets are read however the bytes are cut, and only the filter is sent', async () => {
  const { pipe, untilCount, all } = await connected();
  const messages = [ipcMessage(0x101), ipcMessage(0x999, { channel: 0 }), ipcMessage(0x202, { operation: 4 })];
  for (const byte of Buffer.concat(messages)) await setImmediate(pipe.write(Buffer.of(byte)));
  await untilCount('packet', 2);
  const [received, sent] = await all({ types: ['packet'] });
  expect(received).toMatchObject({
    timestamp: 1_790_000_000_000,
    data: { opcode: 0x101, direction: 'receive', channel: 'zone', sourceId: '10000A01', targetId: '40000B01' },
  });
  const { bytes, payloadOffset, direction } = readPacket(sent.data);
  expect([direction, bytes.toString('hex', payloadOffset)]).toEqual(['send', 'cafe']);
  expect(Buffer.concat(pipe.received)).toEqual(pipeMessage(5, 0b010010));
});

test('it waits for the game, follows it to a new process, and records each outage', async () => {
  const pipe = deucalionStandIn();
  const first = await recording(live(pipe));
  await first.untilStatus(FAILING);
  for (const round of [1, 2]) {
    await pipe.stop();
    await pipe.start();
    await first.untilCount('source_up', round);
    pipe.write(ipcMessage(round));
    await first.untilCount('packet', round);
  }
  await first.recorder.close();
  const second = await recording(live(pipe), first.data);
  await second.untilStory(['source_up', 'packet', ...OUTAGE, 'packet', ...OUTAGE]);
});

test('a bad message is counted and skipped, and a bad length costs one reconnection', async () => {
  const { pipe, untilStory, untilStatus } = await connected();
  const bad = [pipeMessage(77, 1), pipeMessage(3, 1, Buffer.alloc(5)), pipeMessage(3, 1, Buffer.alloc(2 << 20))];
  pipe.write(Buffer.concat([...bad, ipcMessage(1), Buffer.alloc(9, 0xff)]));
  await untilStory(['source_up', 'packet', ...OUTAGE]);
  await untilStatus({ connected: true, rejected: 4 });
});
