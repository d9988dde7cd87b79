import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cfcapFile } from '../packets/build.js';
import { eventually, openRecorder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';

describe('a small file that expands', () => {
  /** A zstd frame whose blocks each repeat one byte 128 Ki times. */
  const repeated = (byte, blocks) => () =>
    Buffer.from(`28B52FFD0038${`020010${byte}`.repeat(blocks - 1)}030010${byte}`, 'hex');

  it('is damaged, and holds no packet, if it is a Chronofoil capture of zeros', async () => {
    const { importBytes, all } = await openRecorder();
    await expect(importBytes(cfcapFile([], { compress: repeated('00', 8) }))).rejects.toMatchObject({
      code: 'malformed_input',
    });
    expect(await all({ types: ['packet'] })).toEqual([]);
  });

  it('is refused if it has far more packets than bytes', async () => {
    const { importBytes } = await openRecorder();
    const frames = Array(12_000).fill({ bytes: Buffer.from('x') });
    await expect(importBytes(cfcapFile(frames, { deflate: true }))).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  it('stops being imported when the import is cancelled, although all of it was read', async () => {
    const { recorder, call } = await openRecorder();
    const file = Readable.from([gzipSync('{"type":"a"}\n'.repeat(100_000))]);
    await expect(recorder.importer.import(file, { name: 'many' }, AbortSignal.abort())).rejects.toMatchObject({
      code: 'cancelled',
    });
    expect((await call('recorder_status')).events).toBeLessThan(10_000);
  });
});

it('keeps the order of a WebSocket while a large message waits for its turn', async () => {
  const { url, all } = await startServer();
  const { socket } = await openSocket(url);
  const types = ['small', 'large', 'next', 'larger', 'last'];
  for (const type of types) {
    socket.send(JSON.stringify({ op: 'push', events: [{ type }] }).padEnd(type.startsWith('large') ? 1_100_000 : 0));
  }
  await eventually(async () => expect(await all()).toHaveLength(types.length));
  expect((await all()).map(({ type }) => type)).toEqual(types);
});

it('gives exact percentiles of more numbers than it sorts at once', async () => {
  const { push, call } = await openRecorder();
  const some = fc.sample(fc.double({ min: -1e300, max: 1e300, noNaN: true }), { seed: 15, numRuns: 500 });
  const values = Array.from({ length: 40_000 }, (_, index) => (index % 2 ? some[index % 499] + 0 : index % 777));
  await push(values.map((value) => ({ type: 'sample', data: { value } })));
  const percentiles = [0, 0.1, 25, 50, 75, 99.9, 100];
  const [group] = (await call('events_stats', { field: 'value', percentiles })).groups;
  values.sort((a, b) => a - b);
  for (const percent of percentiles) {
    expect(group[`p${percent}`]).toBe(values[Math.max(0, Math.ceil((percent * values.length) / 100) - 1)]);
  }
});
