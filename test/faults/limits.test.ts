import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { runCommand, spawnRecorder } from '../support/command.js';
import { eventually, openRecorder, postJson, readAll, scratchFolder } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { dataFolder, expectIntact, heapCap, KiB, MiB, noise, upTo } from './support.js';

const HEAP = heapCap(512);
const NDJSON = { 'content-type': 'application/x-ndjson' };

async function cappedRecorder() {
  const data = dataFolder();
  const recorder = await spawnRecorder(data, [], HEAP);
  return { ...recorder, data, post: (body, headers) => postJson(`${recorder.url}/v1/events`, body, headers) };
}

const sized = (bytes) => ({ type: 'large', data: { text: 'x'.repeat(bytes) } });
const nested = (depth) => `{"type":"deep","data":${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}}`;
const rejection = (pattern) => ({ stored: 0, rejected: [{ message: expect.stringMatching(pattern) }] });

it('takes an event just within its size and depth, and names the limit far past them', async () => {
  const { post, call } = await cappedRecorder();
  expect((await post(sized(255 * KiB))).body).toMatchObject({ stored: 1 });
  expect((await post(nested(32))).body).toMatchObject({ stored: 1 });
  expect((await post(sized(15 * MiB))).body).toMatchObject(rejection(/256 KiB/));
  expect((await post(nested(1_000_000))).body).toMatchObject(rejection(/32 levels/));
  expect(await readAll(call)).toMatchObject([sized(255 * KiB), JSON.parse(nested(32))]);
});

it('takes a request just within its size, and refuses far larger ones however they come', async () => {
  const { post, url, data } = await cappedRecorder();
  const refused = { status: 413, body: { error: { code: 'limit_exceeded' } } };
  expect((await post(upTo(64).map(() => sized(255 * KiB)))).body).toMatchObject({ stored: 64 });
  expect(await post(Buffer.alloc(100 * MiB, ' '))).toMatchObject(refused);
  const bomb = Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(MiB, ' '))));
  expect(await post(bomb, { 'content-encoding': 'gzip' })).toMatchObject(refused);
  const { socket } = await openSocket(url);
  // As a client that reads nothing until it has sent all.
  socket.pause();
  socket.send(Buffer.alloc(32 * MiB, ' '), () => socket.resume());
  expect(await new Promise((resolve) => socket.on('close', resolve))).toBe(1009);
  await expectIntact(data);
});

it('survives a full request of the smallest events, of bad ones and of blank lines', async () => {
  const { post, data } = await cappedRecorder();
  const filled = (line) => line.repeat((16 * MiB) / line.length);
  expect((await post(filled('\n'), NDJSON)).body).toMatchObject({ stored: 0 });
  expect((await post(filled('{}\n'), NDJSON)).status).toBe(413);
  expect((await post(filled('{"type":"a"}\n'), NDJSON)).body).toMatchObject({ stored: 1_290_555 });
  await eventually(async () => expect((await post({ type: 'note' })).status).toBe(200));
  await expectIntact(data);
});

it('takes 10,000 types, turns away more, and goes on taking the known ones', async () => {
  const { post, data } = await cappedRecorder();
  const types = (first, count) => upTo(count).map((index) => ({ type: `type${first + index}` }));
  expect((await post(types(0, 10_000))).body).toMatchObject({ stored: 10_000 });
  const { body } = await post(types(9999, 100_000));
  expect([body.stored, body.rejected[0].message]).toEqual([1, expect.stringMatching(/10000 distinct types/)]);
  await expectIntact(data);
});

it('parks 10,000 waits, refuses more, and wakes them all', async () => {
  const { call, push, recorder } = await openRecorder();
  const wait = () => call('events_wait', { types: ['done'], timeoutMs: 50_000 });
  const waits = upTo(10_000).map(wait);
  await eventually(() => expect(recorder.log.parkedWaits).toBe(10_000));
  await expect(wait()).rejects.toMatchObject({ code: 'too_many_waits', retryable: true });
  await push([{ type: 'done' }]);
  expect((await Promise.all(waits)).filter(({ count }) => count === 1)).toHaveLength(10_000);
});

it('reads a line just within its limit, and streams past one larger than its memory', async () => {
  const path = join(scratchFolder(), 'long.ndjson');
  const padded = `${'{"type":"padded"}'.padEnd(MiB)}\n`;
  await pipeline([padded, ...Array(200).fill(Buffer.alloc(MiB, 'x')), '\n{"type":"last"}\n'], createWriteStream(path));
  const { stdout, stderr } = await runCommand(['import', path, '--json', '--data', dataFolder()], heapCap(96));
  expect(JSON.parse(stdout), stderr).toMatchObject({ events: 2, skipped: 1 });
  expect(stdout + stderr).toMatch(/limit of 1 MiB/);
});

it('holds one page for a client that follows again and again without reading', async () => {
  const { post, url } = await cappedRecorder();
  await post(upTo(500).map((index) => ({ type: 'note', data: { text: noise(index, 1000) } })));
  const { socket, send, next } = await openSocket(url);
  socket.pause();
  for (const id of upTo(200)) {
    send({ op: 'follow', id, afterId: 0 });
    await post({ type: 'note' });
  }
  socket.resume();
  let pages = 1;
  while ((await next()).id < 199) pages++;
  // The system's own buffers take the first few.
  expect(pages).toBeLessThan(60);
});
