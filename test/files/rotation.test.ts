import {
  appendFileSync,
  closeSync,
  copyFileSync,
  openSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, scratchFolder } from '../support/harness.js';
import { expectNumbers, following, lines, logFile, notesIn, startFollowing, writeOld } from './following.js';

/** Writes as a program does that keeps its log open, and does not append. */
function writerOf(path) {
  const descriptor = openSync(path, 'w');
  onTestFinished(() => closeSync(descriptor));
  return (...numbers) => writeSync(descriptor, lines(...numbers));
}

async function expectQuietly(follower, numbers) {
  await expectNumbers(follower, numbers);
  expect([...follower.warnings, ...(await follower.gaps())]).toEqual([]);
}

describe.each([
  ['a file', (path) => following(path)],
  ['a folder', (path) => following(dirname(path))],
])('rotation in %s', (_, settingsFor) => {
  async function begin(...numbers) {
    const path = logFile(undefined, 'game.log');
    const write = writerOf(path);
    write(...numbers);
    const follower = await startFollowing(settingsFor(path));
    await expectNumbers(follower, numbers);
    return { path, write, follower };
  }

  it.each([
    ['renamed', (path) => renameSync(path, `${path}.1`)],
    ['moved to another folder', (path) => renameSync(path, join(scratchFolder(), 'old.log'))],
    ...(process.platform === 'win32' ? [] : [['deleted', (path) => rmSync(path)]]),
  ])('reads what is written late to a log that was %s', async (_, rotate) => {
    const { path, write, follower } = await begin(1);
    rotate(path);
    writeFileSync(path, lines(2));
    await expectNumbers(follower, [1, 2]);
    write(3);
    await expectQuietly(follower, [1, 2, 3]);
  });

  it('reads a late write to a renamed log after a restart too', async () => {
    const { path, write, follower } = await begin(1);
    renameSync(path, `${path}.1`);
    writeFileSync(path, lines(2));
    await expectNumbers(follower, [1, 2]);
    await expectQuietly(await follower.restart(() => write(3)), [1, 2, 3]);
  });

  it('reads past the NUL bytes that a copy-and-truncate leaves', async () => {
    const { path, write, follower } = await begin(1, 2);
    truncateSync(path);
    write(3, 4);
    await expectQuietly(follower, [1, 2, 3, 4]);
    await expectQuietly(await follower.restart(() => write(5)), [1, 2, 3, 4, 5]);
  });

  it('reads past more NUL bytes than the longest line', async () => {
    const { path, follower } = await begin(1);
    truncateSync(path);
    truncateSync(path, 3 << 20);
    appendFileSync(path, lines(2));
    await expectQuietly(follower, [1, 2]);
  });

  it('takes from the copy the lines that were truncated before it read them', async () => {
    const { path, write, follower } = await begin(1);
    write(2);
    copyFileSync(path, `${path}.1`);
    writeFileSync(path, lines(3));
    await expectQuietly(follower, [1, 2, 3]);
  });

  it('does not read a copy that is made while the log goes on', async () => {
    const { path, write, follower } = await begin(1, 2);
    copyFileSync(path, `${path}.1`);
    write(3);
    await expectNumbers(follower, [1, 2, 3]);
    writeFileSync(path, lines(4));
    await expectQuietly(follower, [1, 2, 3, 4]);
  });

  it('reads every file of several rotations, running or not', async () => {
    const { path, follower } = await begin(1);
    let count = 0;
    const rotate = (n) => {
      for (let index = count++; index > 0; index--) renameSync(`${path}.${index}`, `${path}.${index + 1}`);
      renameSync(path, `${path}.1`);
      writeOld(path, lines(n), -n);
    };
    for (const n of [2, 3, 4]) rotate(n);
    await expectNumbers(follower, [1, 2, 3, 4]);
    await expectQuietly(await follower.restart(() => [5, 6].forEach(rotate)), [1, 2, 3, 4, 5, 6]);
  });

  it('finds the rest of a log that was compressed while it was stopped', async () => {
    const { path, follower } = await begin(1);
    const restarted = await follower.restart(() => {
      writeOld(join(dirname(path), '2026-03-01-1.log.gz'), gzipSync(lines(1, 2)), 20);
      writeOld(join(dirname(path), '2026-03-02-1.log.gz'), gzipSync(lines(3)), 10);
      rmSync(path);
      writeFileSync(path, lines(4));
    });
    await expectQuietly(restarted, [1, 2, 3, 4]);
  });

  it('reads the whole of a new log that begins with all of the old one', async () => {
    const { path, follower } = await begin(1);
    renameSync(path, `${path}.1`);
    writeFileSync(path, lines(1, 2));
    await expectQuietly(follower, [1, 1, 2]);
  });

  it('continues a log that is replaced by a longer copy of itself', async () => {
    const { path, follower } = await begin(1);
    writeFileSync(`${path}.tmp`, lines(1, 2));
    renameSync(`${path}.tmp`, path);
    await expectQuietly(follower, [1, 2]);
  });

  it('stores nothing again when the folder was away for a while', async () => {
    const { path, write, follower } = await begin(1);
    const away = join(scratchFolder(), 'away');
    const second = await follower.restart(() => renameSync(dirname(path), away));
    await eventually(() => expect(second.warnings).toEqual([expect.stringContaining('does not exist')]));
    write(2);
    renameSync(away, dirname(path));
    await expectNumbers(second, [1, 2]);
    expect(await second.gaps()).toEqual([]);
  });

  it('records a gap for a log that was rewritten while it was stopped', async () => {
    const { path, follower } = await begin(1, 2);
    const second = await follower.restart(() => writeFileSync(path, lines(3)));
    await expectNumbers(second, [1, 2, 3]);
    expect(await second.gaps()).toMatchObject([{ data: { reason: expect.stringContaining('game.log was replaced') } }]);
  });
});

it('reads a log that was empty when last seen, and then written and rotated', async () => {
  const path = logFile('', 'game.log');
  const follower = await startFollowing(following(path));
  await eventually(async () => expect((await follower.call('recorder_status')).sources[0].connected).toBe(true));
  appendFileSync(path, lines(1));
  renameSync(path, `${path}.1`);
  writeFileSync(path, lines(2));
  await expectQuietly(follower, [1, 2]);
});

it.skipIf(process.platform === 'win32')('follows a link through truncation, and to a new target', async () => {
  const [first, second, link] = [logFile(lines(1, 2)), logFile(lines(5)), logFile()];
  symlinkSync(first, link);
  const follower = await startFollowing(following(link));
  await expectNumbers(follower, [1, 2]);
  writeFileSync(first, lines(3));
  await expectNumbers(follower, [1, 2, 3]);
  appendFileSync(first, lines(4));
  rmSync(link);
  symlinkSync(second, link);
  await expectQuietly(follower, [1, 2, 3, 4, 5]);
});

describe('logs that begin with the same line', () => {
  const dated = `${JSON.stringify({ type: 'note', timestamp: 1772395200000, data: { n: 0 } })}\n`;

  it.each([lines(0), dated])('are each read whole by their own connector: %s', async (first) => {
    const [a, b] = [logFile(first), logFile(first)];
    const connectors = [...following(a, { name: 'a' }).connectors, ...following(b, { name: 'b' }).connectors];
    const follower = await startFollowing({ connectors });
    await expectNumbers(follower, [0, 0]);
    appendFileSync(a, lines(1));
    appendFileSync(b, lines(2));
    await eventually(async () => expect(await notesIn(follower)).toHaveLength(4));
    const second = await follower.restart(() => appendFileSync(b, lines(3)));
    await expectNumbers(second, [0, 2, 3], { sources: ['b'] });
    await expectNumbers(second, [0, 1], { sources: ['a'] });
    expect([...follower.warnings, ...second.warnings, ...(await second.gaps())]).toEqual([]);
  });

  it('are each read whole in one folder', async () => {
    const a = logFile(lines(0), 'a.log');
    const b = join(dirname(a), 'b.log');
    const follower = await startFollowing(following(dirname(a)));
    await expectNumbers(follower, [0]);
    writeFileSync(b, lines(0, 1));
    await expectNumbers(follower, [0, 0, 1]);
    appendFileSync(a, lines(2));
    await expectNumbers(follower, [0, 0, 1, 2]);
    appendFileSync(b, lines(3));
    await expectQuietly(follower, [0, 0, 1, 2, 3]);
  });
});
