import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openPage } from '../browser/browser.js';
import { spawnRecorder } from '../support/command.js';
import { postJson, scratchFolder } from '../support/harness.js';

const STORED = Number(process.env.DASHBOARD_EVENTS ?? 1_000_000);
const SECONDS = Number(process.env.DASHBOARD_SECONDS ?? 20);
const PER_SECOND = 5000;
const TICK_MS = 100;

const hits = (count, timestamp) =>
  Array.from({ length: count }, (_, amount) => ({
    type: 'hit',
    timestamp,
    data: { sourceName: 'Pell', actionName: 'Jab', amount },
  }));

async function timeFrames(seconds) {
  const times = [await new Promise(requestAnimationFrame)];
  while (times.at(-1) - times[0] < seconds * 1000) times.push(await new Promise(requestAnimationFrame));
  const gaps = times
    .slice(1)
    .map((time, index) => Math.round(time - times[index]))
    .sort((a, b) => a - b);
  return {
    medianFrameMs: gaps[gaps.length >> 1],
    p99FrameMs: gaps[Math.floor(gaps.length * 0.99)],
    worstFrameMs: gaps.at(-1),
  };
}

test('the Live page over a large log, with events pouring in', async () => {
  const { url, output } = await spawnRecorder(scratchFolder());
  const push = async (events) => expect((await postJson(`${url}/v1/events`, events)).body.stored).toBe(events.length);
  for (let stored = 0; stored < STORED; stored += PER_SECOND) await push(hits(PER_SECOND, Date.now() - 3_600_000));

  const { page } = await openPage(/Open +(\S+)/.exec(output.stdout)[1]);
  const devTools = await page.context().newCDPSession(page);
  const start = performance.now();
  await page.reload();
  await page.locator('.event').first().waitFor();
  console.log({ stored: STORED, loadMs: Math.round(performance.now() - start) });

  async function pour(seconds) {
    const from = performance.now();
    for (let tick = 1; tick <= (seconds * 1000) / TICK_MS; tick++) {
      await push(hits((PER_SECOND * TICK_MS) / 1000, Date.now()));
      await setTimeout(Math.max(0, from + tick * TICK_MS - performance.now()));
    }
    return Math.round((seconds * PER_SECOND * 1000) / (performance.now() - from));
  }
  for (const half of [1, 2]) {
    const [frames, perSecond] = await Promise.all([page.evaluate(timeFrames, SECONDS / 2), pour(SECONDS / 2)]);
    await devTools.send('HeapProfiler.collectGarbage');
    const heapKiB = Math.round((await devTools.send('Runtime.getHeapUsage')).usedSize / 1024);
    console.log({ half, perSecond, ...frames, heapKiB });
  }
  await push([{ type: 'last_of_all' }]);
  await page.getByRole('link', { name: 'last_of_all' }).waitFor();
});
