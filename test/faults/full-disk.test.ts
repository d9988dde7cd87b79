import { execFileSync } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { eventually, postJson, readAll, scratchFolder } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { dataFolder, expectIntact, isLinux, Ledger, MiB, upTo } from './support.js';

/** A limit on the size of a process's files fails its writes as a full disk does, and needs no special rights. */
const limitFiles = ({ pid }, bytes) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);

describe.runIf(isLinux)('on a full disk', () => {
  it.each([
    ['the write-ahead log', 1],
    ['the database', 6],
  ])('refuses, reads on and resumes by itself when %s cannot grow', async (_, mebibytes) => {
    const path = join(scratchFolder(), 'game.ndjson');
    writeFileSync(path, '');
    const data = dataFolder({
      retention: { maxBytes: 64 * MiB },
      connectors: [{ type: 'file', name: 'followed', path }],
    });
    const { url, call, child } = await spawnRecorder(data);
    const ledger = new Ledger('game', 4000);
    limitFiles(child, mebibytes * MiB);
    let answer = await ledger.send(url);
    while (answer.status === 200) answer = await ledger.send(url);
    expect(answer).toMatchObject({ status: 503, body: { error: { code: 'storage_failed', retryable: true } } });

    limitFiles(child, 0);
    appendFileSync(path, '{"type":"line"}\n');
    await setTimeout(1500);
    ledger.expectIn(await readAll(call));
    expect(await call('events_wait', { timeoutMs: 10 })).toMatchObject({ timedOut: true });
    expect(await call('events_stats', { types: ['entry'] })).toMatchObject({ matched: ledger.batches * Ledger.BATCH });
    await expectIntact(data);

    limitFiles(child, 'unlimited');
    await eventually(async () => expect((await ledger.send(url)).status).toBe(200));
    await eventually(async () => expect(await readAll(call, { types: ['line'] })).toHaveLength(1));
    ledger.expectIn(await readAll(call));
    await expectIntact(data);
  });

  it('releases a held value once there is room', async () => {
    const { url, call, child } = await spawnRecorder(dataFolder({ throttleMs: 2000 }));
    await postJson(
      `${url}/v1/events`,
      [9, 8].map((to) => ({ type: 'hp_change', data: { to } })),
    );
    limitFiles(child, 0);
    await setTimeout(2500);
    expect(await readAll(call)).toHaveLength(1);
    limitFiles(child, 'unlimited');
    await eventually(async () => expect((await readAll(call)).map(({ data }) => data.to)).toEqual([9, 8]));
  });

  it("does not let a producer's second batch overtake its refused first", async () => {
    const { url, call, child } = await spawnRecorder(dataFolder());
    const { send, next } = await openSocket(url);
    const push = (seq) => {
      send({ op: 'push', producer: 'game', seq, events: [{ type: 'note', data: { seq } }] });
      return next();
    };
    limitFiles(child, 0);
    expect(await push(0)).toMatchObject({ error: { retryable: true } });
    limitFiles(child, 'unlimited');
    expect(await push(1)).toMatchObject({ error: { retryable: true } });
    for (const seq of upTo(2)) expect(await push(seq)).toMatchObject({ stored: 1 });
    expect((await readAll(call)).map(({ data }) => data.seq)).toEqual([0, 1]);
  });
});
