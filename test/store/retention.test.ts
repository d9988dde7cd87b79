import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderBytes, openRecorder } from '../support/harness.js';

const MiB = 1 << 20;

let serial = 0;
/** Text that does not compress below three quarters of its length. */
const noise = (length) =>
  createHash('shake256', { outputLength: (length * 3) / 4 })
    .update(String(serial++))
    .digest('base64');
const noisy = (count, type = 'flood') => Array.from({ length: count }, () => ({ type, data: { text: noise(1000) } }));
const countsByKind = async (call) =>
  Object.fromEntries(
    (await call('events_stats', { groupBy: ['kind'] })).groups.map(({ key, count }) => [key.kind, count]),
  );

describe('by bytes', () => {
  it('stays within 1.25 times maxBytes while five times that is written, and spares the other kinds', async () => {
    const maxBytes = 16 * MiB;
    const { push, call, data } = await openRecorder({ retention: { maxBytes } });
    await push([{ type: 'chat', data: { message: 'keep me' } }]);
    let peak = 0;
    const producer = async () => {
      for (let batch = 0; batch < 140; batch++) {
        await push(noisy(200));
        peak = Math.max(peak, folderBytes(data));
      }
    };
    // 112,000 events that take 750 bytes each once compressed.
    await Promise.all([producer(), producer(), producer(), producer()]);

    expect(peak).toBeLessThanOrEqual(1.25 * maxBytes);
    expect(peak).toBeGreaterThan(0.6 * maxBytes);
    expect(await call('query_events', { types: ['chat'], afterId: 0 })).toMatchObject({ count: 1, historyLost: false });
    expect(await call('query_events', { types: ['flood'], afterId: 0 })).toMatchObject({ historyLost: true });
    expect((await call('query_events')).events[0].id).toBe(112_001);
  });

  it('gives the space back when the limit is lowered', async () => {
    const roomy = await openRecorder();
    for (let batch = 0; batch < 12; batch++) await roomy.push(noisy(1000));
    const { data, recorder } = await roomy.reopen({ retention: { maxBytes: 2 * MiB } });
    await recorder.close();
    expect(folderBytes(data)).toBeLessThanOrEqual(2 * MiB);
  });

  it("applies a kind's own limit", async () => {
    const { push, call, recorder } = await openRecorder({ retention: { kinds: { log: { maxBytes: 200_000 } } } });
    await push([...noisy(1000, 'log'), ...noisy(1000)]);
    await recorder.upkeep.settle();
    const { log, data } = (await call('recorder_status')).disk.kinds;
    expect(log.bytes).toBeGreaterThan(150_000);
    expect(log.bytes).toBeLessThanOrEqual(200_000);
    expect(data.count).toBe(1000);
  });

  it('keeps the write-ahead log bounded under 50 waiters and overlapping scans', async () => {
    const { push, call, data } = await openRecorder({ retention: { maxBytes: 32 * MiB } });
    const waits = Array.from({ length: 50 }, () => call('events_wait', { types: ['done'], timeoutMs: 50_000 }));
    let writing = true;
    const scanner = async () => {
      while (writing) await Promise.all([call('events_stats', { contains: 'zzzzz' }), new Promise(setImmediate)]);
    };
    const scans = [scanner(), scanner()];
    let peak = 0;
    for (let batch = 0; batch < 100; batch++) {
      await push(noisy(200));
      peak = Math.max(peak, statSync(join(data, 'afterlog.db-wal')).size);
    }
    writing = false;
    await push([{ type: 'done' }]);
    expect((await Promise.all(waits)).map(({ count }) => count)).toEqual(new Array(50).fill(1));
    await Promise.all(scans);
    expect(peak).toBeLessThan(5 * MiB);
  });
});

describe('by count', () => {
  it('keeps the newest, in steps of an eighth of the limit', async () => {
    const { push, all, recorder } = await openRecorder({ retention: { maxCount: 80 } });
    await push(Array.from({ length: 1005 }, () => ({ type: 'note' })));
    await recorder.upkeep.settle();
    const ids = (await all()).map(({ id }) => id);
    expect(ids.length).toBeGreaterThan(70);
    expect(ids.length).toBeLessThanOrEqual(80);
    expect(ids).toEqual(ids.map((_, index) => 1006 - ids.length + index));
  });

  it("applies a kind's own limit", async () => {
    const { push, call, recorder } = await openRecorder({ retention: { kinds: { chat: { maxCount: 5 } } } });
    await push(Array.from({ length: 40 }, (_, index) => ({ type: index % 2 ? 'chat' : 'note' })));
    await recorder.upkeep.settle();
    expect(await countsByKind(call)).toEqual({ chat: 5, data: 20 });
  });
});
