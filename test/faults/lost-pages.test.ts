import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, scratchFolder } from '../support/harness.js';
import { isLong, KiB, noise, seeded, upTo } from './support.js';

const SECTOR = 512;

const raid = (startAt) => [...simulateRaid({ startAt, pulls: 2, pullMs: 9000, raiderCount: 3 })];

/** Two finished fights and an open one, sealed chunks of every size, and raw rows. */
async function recorded() {
  const { push, all, call, recorder, data } = await openRecorder();
  await call('events_subscribe', { name: 'all' });
  await push(raid(0), { source: 'raid', producer: { name: 'game', seq: 0 } });
  for (const round of upTo(6)) {
    await push(
      upTo(40).map((n) => ({ type: `type${n % 20}`, data: { text: noise(`${round} ${n}`, 4 * (n % 20) ** 2) } })),
    );
    await recorder.upkeep.settle();
  }
  await push(raid(1e6).slice(0, 40), { source: 'raid' });
  for (const n of upTo(5)) await push([{ type: 'unsealed', data: { text: noise(n, 3000) } }]);
  const events = await all();
  await recorder.close();
  return { bytes: readFileSync(join(data, 'afterlog.db')), events };
}

function damaged(whole, round, random) {
  const start = SECTOR * random(whole.length / SECTOR);
  if (round % 5 === 0) return whole.subarray(0, Math.max(start, whole.length / 2));
  const end = Math.min(whole.length, start + [SECTOR, 4 * KiB, 16 * KiB][random(3)]);
  return Buffer.from(whole).fill(round % 2 ? 0 : Buffer.from(noise(round, 16 * KiB), 'base64'), start, end);
}

it('makes a working store whatever stretch is damaged, with no changed event and no silent loss', async () => {
  const random = seeded('pages');
  const { bytes, events } = await recorded();
  const original = new Map(events.map((event) => [event.id, event]));
  const kept = [];
  for (const round of upTo(isLong ? 200 : 30)) {
    const [data, folder] = [scratchFolder(), scratchFolder()];
    writeFileSync(join(data, 'afterlog.db'), damaged(bytes, round, random));
    const { code, stdout, stderr } = await runInProcess(['rescue', folder, '--json', '--data', data]);
    expect(code, stderr).toBe(0);

    const { all, call, push, recorder, warnings } = await openRecorder({}, folder);
    const rescued = (await all()).filter(({ id }) => id <= events.at(-1).id);
    expect(rescued).toEqual([...new Set(rescued.map(({ id }) => original.get(id)))]);
    expect(JSON.parse(stdout).events).toBe(rescued.length);
    if (rescued.length < events.length) {
      expect(stderr, `round ${round}`).not.toBe('');
      expect(await call('query_events', { afterId: 0 }), stderr).toMatchObject({ historyLost: true });
    }
    await push(raid(2e6), { source: 'raid' });
    await recorder.upkeep.settle();
    for (const { id } of (await call('combat_recording_list')).encounters) {
      await call('combat_breakdown', { encounterIds: [id] });
    }
    expect([...warnings, ...(await recorder.upkeep.verify()).problems]).toEqual([]);
    await recorder.close();
    kept.push(rescued.length / events.length);
  }
  const median = kept.sort((a, b) => a - b)[kept.length >> 1];
  expect(median).toBeGreaterThan(0.9);
  console.info(`Of ${bytes.length / KiB} KiB, the median rescue kept ${Math.round(100 * median)}% of the events`);
});
