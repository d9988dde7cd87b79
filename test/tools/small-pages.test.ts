import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { bundle, cfcapFile, ipc } from '../packets/build.js';
import { importCapture, saveTable } from '../packets/capture-fixtures.js';
import { openRecorder } from '../support/harness.js';

const PAYLOAD = Buffer.from(Array.from({ length: 600 }, (_, index) => index % 251));
const bytesOf = (result) => Buffer.byteLength(JSON.stringify(result));

async function captured() {
  const harness = await openRecorder();
  saveTable(harness.data, { InitZone: 1 });
  const bytes = bundle([ipc(1, PAYLOAD), ipc(1, PAYLOAD.subarray(1)), ipc(2)], { time: Date.UTC(2025, 5) });
  return importCapture(cfcapFile([{ bytes, direction: 1 }], { writer: 'Proxy' }), harness);
}

it('packet tools fit the smallest page', async () => {
  const { ask, call } = await captured();
  const fields = [{ name: 'first', type: 'u32', offset: 32 }];
  for (const [tool, args] of [
    ['status', {}],
    ['list', {}],
    ['list', { groupBy: 'opcode' }],
    ['read', { packetId: 1 }],
    ['decode', { packetId: 1, fields }],
    ['decode', { fields }],
    ['compare', { leftPacketId: 1, rightPacketId: 2 }],
    ['compare', {}],
    ['parse', { packetId: 1 }],
    ['parse', { packetId: 3 }],
  ]) {
    expect(bytesOf(await ask(tool, { ...args, maxBytes: 1024 })), tool).toBeLessThanOrEqual(1024);
  }
  expect(bytesOf(await call('network_packet_schema', { name: 'InitZone', maxBytes: 1024 }))).toBeLessThanOrEqual(1024);
});

it('names the keys that gave way to a row, and leaves them in a page with room', async () => {
  const { ask } = await captured();
  const [small, usual] = [await ask('parse', { packetId: 1, maxBytes: 1024 }), await ask('parse', { packetId: 1 })];
  expect(small.fields[0]).toEqual(usual.fields[0]);
  expect(small.leftOut).toContain('catalog');
  expect(Object.keys(usual).filter((key) => !(key in small))).toEqual(small.leftOut);
  expect(usual.leftOut).toBeUndefined();
});

it('a hex dump in small pages skips no byte', async () => {
  const { ask } = await captured();
  let hex = '';
  for (let page = { nextOffset: 32 }; page.nextOffset !== null; hex += page.hex) {
    page = await ask('read', { packetId: 1, offset: page.nextOffset, count: 500, maxBytes: 1024 });
    expect(page.rows.map((row) => row.hex).join('')).toBe(page.hex);
  }
  expect(Buffer.from(hex, 'hex')).toEqual(PAYLOAD);
});

it('combat tools fit the smallest page', async () => {
  const { push, call } = await openRecorder();
  await push([...simulateRaid({ startAt: Date.now() - 600_000, pulls: 1 })]);
  for (const [tool, args] of [
    ['analyze_combat_recording', {}],
    ['combat_breakdown', { bucketMs: 1000 }],
    ['combat_breakdown', { metric: 'casts', thenBy: 'ability' }],
    ['combat_deaths', {}],
    ['combat_state', {}],
    ['combat_recording_read', {}],
    ['combat_recording_list', {}],
  ]) {
    expect(bytesOf(await call(tool, { ...args, maxBytes: 1024 })), tool).toBeLessThanOrEqual(1024);
  }
});
