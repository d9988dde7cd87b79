import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { eventually, folderBytes, postJson, readAll } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import {
  dataFolder,
  expectIntact,
  heapCap,
  isLinux,
  isLong,
  Ledger,
  MiB,
  noise,
  residentBytes,
  upTo,
} from './support.js';

const SOAK_MS = isLong ? 600_000 : 20_000;
const MAX_BYTES = 64 * MiB;
const FLOOD = JSON.stringify(upTo(200).map((index) => ({ type: 'flood', data: { text: noise(index, 1000) } })));

/** Sends as fast as the socket takes it, without waiting for an acknowledgement. */
async function outrun(url, isOver) {
  const { socket } = await openSocket(url);
  socket.removeAllListeners('message');
  while (!isOver()) await new Promise((resolve) => socket.send(`{"op":"push","events":${FLOOD}}`, resolve));
  expect(socket.readyState).toBe(socket.OPEN);
  socket.terminate();
}

async function neverRead(url, isOver) {
  const { socket, send } = await openSocket(url);
  socket.on('error', () => {}).pause();
  send({ op: 'follow', afterId: 0 });
  while (!isOver() && socket.readyState === socket.OPEN) {
    await setTimeout(1000);
    send({ op: 'push', events: [] });
  }
  socket.terminate();
}

/** One leaves in the middle of a wait, one in the middle of its upload, and one in the middle of following. */
async function vanish(url) {
  const post = (path) => request(url + path, { method: 'POST', headers: { 'content-type': 'application/json' } });
  const [waiting, uploading] = [post('/v1/tools/events_wait'), post('/v1/events')];
  const gone = [waiting, uploading].map((each) => once(each, 'error'));
  waiting.end(JSON.stringify({ types: ['never'], timeoutMs: 50_000 }));
  uploading.write(FLOOD.slice(0, -1));
  const { socket, send } = await openSocket(url);
  send({ op: 'follow', types: ['never'] });
  await setTimeout(200);
  socket.terminate();
  waiting.destroy();
  uploading.destroy();
  await Promise.all(gone);
}

const peak = (samples, key) => Math.max(...samples.map((sample) => sample[key]));

it.runIf(isLinux)(
  'stays flat under producers that outrun it, followers that never read and clients that vanish',
  async () => {
    const data = dataFolder({ retention: { maxBytes: MAX_BYTES } });
    const { url, call, child } = await spawnRecorder(data, [], heapCap(192));
    const endsAt = performance.now() + SOAK_MS;
    const isOver = () => performance.now() > endsAt;
    const repeat = async (work) => {
      while (!isOver()) await work();
    };
    const ledger = new Ledger('steady');
    const samples = [];

    await Promise.all([
      ...upTo(2).map(() => outrun(url, isOver)),
      ...upTo(2).map(() =>
        repeat(async () => expect([200, 503]).toContain((await postJson(`${url}/v1/events`, FLOOD)).status)),
      ),
      ...upTo(5).map(() => repeat(() => neverRead(url, isOver))),
      ...upTo(2).map(() => repeat(() => vanish(url))),
      repeat(() => Promise.all([ledger.send(url), setTimeout(100)])),
      repeat(async () => {
        const wal = statSync(join(data, 'afterlog.db-wal')).size;
        samples.push({ memory: residentBytes(child), wal, disk: folderBytes(data) });
        await setTimeout(250);
      }),
    ]);

    const half = Math.floor(samples.length / 2);
    const [early, late] = [samples.slice(0, half), samples.slice(half)];
    const peaks = ['memory', 'wal', 'disk'].map(
      (key) => `${key} ${[early, late].map((part) => (peak(part, key) / MiB).toFixed(1)).join(' then ')} MiB`,
    );
    console.info(`${ledger.lastId} events. Peaks in each half: ${peaks.join(', ')}`);
    expect(peak(late, 'memory')).toBeLessThan(peak(early, 'memory') * (isLong ? 1.2 : 1.5));
    expect(peak(samples, 'wal')).toBeLessThan(MAX_BYTES / 4);
    expect(peak(samples, 'disk')).toBeLessThan(1.25 * MAX_BYTES);
    await eventually(async () => expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/parked_waits 0\n/));
    ledger.expectIn(await readAll(call, { types: ['entry'] }));
    await expectIntact(data);
  },
);
