import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readPacket } from '../../src/events/packet.js';
import { runInProcess } from '../support/command-in-process.js';
import { scratchFolder } from '../support/harness.js';
import { deucalionStandIn, ipcMessage, pipeMessage } from '../support/stand-ins/deucalion.js';
import { FAILING, OUTAGE, recording } from './running.js';

const live = ({ path }) => [{ type: 'deucalion', path }];

async function connected(options = {}) {
  const pipe = deucalionStandIn(options);
  await pipe.start();
  await pipe.hold();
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
  await pipe.hold();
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

test.each([
  [{ version: '1.5.0' }, true],
  [{ version: '1.10.0' }, true],
  [{ version: '2.0.0' }, true],
  [{ version: '1.5.0', off: ['CREATE_TARGET'] }, undefined],
  [{ version: '1.1.0' }, undefined],
  [{ version: null }, undefined],
])('the packets of %j are marked unscrambled: %s', async (options, unscrambled) => {
  const { pipe, untilCount, all } = await connected(options);
  pipe.write(ipcMessage(1));
  await untilCount('packet', 1);
  expect((await all({ types: ['packet'] }))[0].data.unscrambled).toBe(unscrambled);
});

test('with its hooks off it is down, but stays connected until another subscriber sets them up', async () => {
  const pipe = deucalionStandIn({ off: ['RECV', 'SEND'] });
  await pipe.start();
  const { untilStatus, untilStory, status } = await recording(live(pipe));
  await untilStatus({ connected: false, lastError: expect.stringContaining('hooks are off (RECV, SEND)') });
  pipe.write(Buffer.concat([pipeMessage(1, 0), pipeMessage(77, 1)]));
  await untilStatus({ rejected: 1 });
  expect((await status()).connected).toBe(false);
  pipe.write(ipcMessage(1));
  await untilStory(['source_up', 'packet']);
});

test('with one hook off it is up, and says what is missing', async () => {
  const { untilStatus } = await connected({ off: ['SEND', 'SEND_LOBBY'] });
  await untilStatus({ connected: true, lastError: expect.stringContaining('off (SEND), so some packets are missing') });
});

test('connect finds the pipe without opening it, which would unload Deucalion', async () => {
  const pipe = deucalionStandIn();
  const connect = (path) => runInProcess(['connect', 'deucalion', path, '--dry-run', '--data', scratchFolder()]);
  expect(await connect(pipe.path)).toMatchObject({ code: 1, stderr: expect.stringContaining('no such pipe') });
  await pipe.start();
  for (const path of [pipe.path, pipe.path.replace('*', '100')]) expect((await connect(path)).code).toBe(0);
  expect((await connect(pipe.path.replace('*', '10'))).code).toBe(1);
  await (await recording(live(pipe))).untilCount('source_up', 1);
});
