import { appendFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { BOSS, damageLine, TANK, zoneLine } from '../support/act-lines.js';
import { spawnRecorder } from '../support/command.js';
import { connectMcp, eventually, scratchFolder, startServer } from '../support/harness.js';
import { expectNumbers, following, lines, logFile, notesIn, writeOld } from './following.js';

describe('following a file', () => {
  it('marks what was already there as imported, and wakes a wait only for what comes after', async () => {
    const path = logFile(lines(1, 2));
    const server = await startServer(following(path));
    appendFileSync(path, lines(3));
    const { call } = await connectMcp(server.url);
    const page = await call('events_wait', { afterId: 0, types: ['note'] });
    expect(page).toMatchObject({ skippedImported: 2, events: [{ source: 'game', data: { n: 3 } }] });
    expect((await notesIn(server)).map(({ imported }) => imported)).toEqual([true, true, undefined]);
  });

  it('waits for a file that does not exist yet, and says so', async () => {
    const path = logFile();
    const server = await startServer(following(path));
    await eventually(async () => {
      const { sources } = await server.call('recorder_status');
      expect(sources).toMatchObject([
        { name: 'game', connected: false, lastError: expect.stringContaining('does not exist') },
      ]);
    });
    writeFileSync(path, lines(1));
    expect((await server.call('events_wait', { afterId: 0, types: ['note'] })).count).toBe(1);
  });

  it('holds a half-written line until it is whole, across a restart', async () => {
    const path = logFile('');
    const first = await startServer(following(path));
    appendFileSync(path, lines(1) + lines(2).slice(0, 12));
    await expectNumbers(first, [1]);
    const second = await first.restart();
    appendFileSync(path, lines(2).slice(12));
    await expectNumbers(second, [1, 2]);
    expect(second.warnings).toEqual([]);
  });

  it('reports a bad line with its position, and goes on', async () => {
    const path = logFile(lines(1));
    const server = await startServer(following(path));
    appendFileSync(path, `{oops\n${lines(2)}`);
    await expectNumbers(server, [1, 2]);
    await eventually(() =>
      expect(server.warnings).toEqual([expect.stringMatching(/^game: skipped .* line 2: Not JSON/)]),
    );
    expect((await server.call('recorder_status')).sources[0].rejected).toBe(1);
  });

  it('stores each new line once through truncation, deletion and recreation', async () => {
    const path = logFile(lines(1, 2, 3));
    const server = await startServer(following(path));
    await expectNumbers(server, [1, 2, 3]);
    truncateSync(path);
    appendFileSync(path, lines(4));
    await expectNumbers(server, [1, 2, 3, 4]);
    writeFileSync(path, lines(5, 6, 7, 8));
    await expectNumbers(server, [1, 2, 3, 4, 5, 6, 7, 8]);
    rmSync(path);
    writeFileSync(path, lines(9));
    await expectNumbers(server, [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    expect(await server.all({ types: ['gap'] })).toEqual([]);
  });

  it('finishes a rotated file before its successor, running or not', async () => {
    const path = logFile(lines(1));
    const first = await startServer(following(path));
    await expectNumbers(first, [1]);
    appendFileSync(path, lines(2).trimEnd());
    renameSync(path, `${path}.1`);
    writeFileSync(path, lines(3));
    await expectNumbers(first, [1, 2, 3]);
    await first.close();
    appendFileSync(path, lines(4));
    renameSync(path, `${path}.2`);
    writeFileSync(path, lines(5));
    const second = await first.restart();
    await expectNumbers(second, [1, 2, 3, 4, 5]);
    expect(await second.all({ types: ['gap'] })).toEqual([]);
  });

  it('reads from the start a longer file with the same first line, swapped in while stopped', async () => {
    const path = logFile(lines(1, 2));
    const first = await startServer(following(path));
    await expectNumbers(first, [1, 2]);
    await first.close();
    writeFileSync(path, lines(1, 7, 8));
    const second = await first.restart();
    await expectNumbers(second, [1, 2, 1, 7, 8]);
    expect(await second.all({ types: ['gap'] })).toMatchObject([
      { data: { reason: expect.stringContaining('replaced') } },
    ]);
  });

  it('delivers by polling when the file system reports no changes', async () => {
    const path = logFile(lines(1));
    const server = await startServer({ connectors: [{ type: 'file', path, watch: false }] });
    await expectNumbers(server, [1]);
    appendFileSync(path, lines(2));
    await expectNumbers(server, [1, 2]);
  });

  it('does not store again what an import has stored, nor the other way round', async () => {
    const path = logFile(lines(1, 2));
    const first = await startServer();
    await first.importBytes(lines(1, 2));
    const second = await first.restart(following(path));
    appendFileSync(path, lines(3));
    await expectNumbers(second, [1, 2, 3]);
    expect(await second.importBytes(lines(1, 2, 3, 4))).toMatchObject({ events: 1 });
    appendFileSync(path, lines(4, 5));
    await expectNumbers(second, [1, 2, 3, 4, 5]);
  });

  it('resumes exactly after kill -9', async () => {
    const [path, data] = [logFile(''), scratchFolder()];
    writeFileSync(join(data, 'afterlog.json'), JSON.stringify(following(path)));
    const numbers = Array.from({ length: 60_000 }, (_, n) => n);
    const first = await spawnRecorder(data);
    appendFileSync(path, lines(...numbers));
    await first.call('events_wait', { afterId: 0, types: ['note'] });
    await first.stop('SIGKILL');
    const second = await startServer({}, data);
    await second.call('events_wait', {
      afterId: 0,
      where: [`n = ${numbers.at(-1)}`],
      includeImported: true,
      timeoutMs: 50_000,
    });
    await expectNumbers(second, numbers);
  });

  it('starts and stops as the configuration file changes', async () => {
    const path = logFile(lines(1));
    const server = await startServer();
    const save = (content) => writeFileSync(join(server.data, 'afterlog.json'), content);
    await eventually(async () => {
      save(JSON.stringify(following(path)));
      expect(await notesIn(server)).toHaveLength(1);
    });
    save('{"connectors": [');
    await eventually(() => expect(server.warnings.at(-1)).toMatch(/not valid JSON.*earlier settings stay/));
    appendFileSync(path, lines(2));
    await expectNumbers(server, [1, 2]);
  });
});

describe('following a folder', () => {
  function folderOfLogs() {
    const folder = scratchFolder();
    writeOld(join(folder, 'b.log'), lines(1), 300);
    writeOld(join(folder, 'c.log.gz'), gzipSync(lines(2)), 200);
    writeOld(join(folder, 'a.log'), lines(3), 100);
    writeOld(join(folder, 'readme.txt'), 'Not a log.\n', 10);
    return folder;
  }

  it('begins with the newest log, and takes every file that comes later, even while it was stopped', async () => {
    const folder = folderOfLogs();
    const first = await startServer(following(folder));
    await expectNumbers(first, [3]);
    writeFileSync(join(folder, 'd.log'), lines(4));
    await expectNumbers(first, [3, 4]);
    await first.close();
    writeOld(join(folder, 'e.log'), lines(5), -10);
    writeOld(join(folder, 'f.log'), lines(6), -20);
    const second = await first.restart();
    await expectNumbers(second, [3, 4, 5, 6]);
    expect((await notesIn(second)).filter(({ imported }) => imported)).toHaveLength(1);
    expect([...first.warnings, ...second.warnings]).toEqual([]);
  });

  it('reads them all, oldest first, when told to', async () => {
    await expectNumbers(await startServer(following(folderOfLogs(), { from: 'all' })), [1, 2, 3]);
  });

  it('stores nothing again when a log is renamed or compressed', async () => {
    const folder = scratchFolder();
    const server = await startServer(following(folder));
    writeFileSync(join(folder, 'a.log'), lines(1, 2));
    await expectNumbers(server, [1, 2]);
    renameSync(join(folder, 'a.log'), join(folder, 'a.1.log'));
    writeOld(join(folder, 'a.2.log.gz'), gzipSync(lines(1, 2)), 5);
    writeFileSync(join(folder, 'a.log'), lines(3));
    await expectNumbers(server, [1, 2, 3]);
  });

  it("records a pull that is already in a new file's first write", async () => {
    const folder = scratchFolder();
    const server = await startServer(following(folder));
    writeFileSync(join(folder, 'Network.log'), `${zoneLine(0)}\n${damageLine(10, TANK, BOSS, 500)}\n`);
    expect((await server.call('events_wait', { afterId: 0, types: ['damage'] })).events).toMatchObject([
      { data: { amount: 500 } },
    ]);
  });

  it('takes the unterminated last line of a log once a newer one has begun', async () => {
    const folder = scratchFolder();
    const server = await startServer(following(folder));
    writeFileSync(join(folder, 'a.log'), lines(1, 2).trimEnd());
    await expectNumbers(server, [1]);
    writeOld(join(folder, 'b.log'), lines(3), -10);
    await eventually(async () => expect((await notesIn(server)).map(({ data }) => data.n).sort()).toEqual([1, 2, 3]));
  });
});
