import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, scratchFolder } from '../support/harness.js';
import { following, logFile, startFollowing } from './following.js';

const record = (message, level = 'INF') => `2026-03-01 20:44:47.771 +09:00 [${level}] [Shop] ${message}\n`;
const expectMessages = ({ all }, expected) =>
  eventually(async () =>
    expect((await all({ types: ['log'] })).map(({ data }) => data.message).sort()).toEqual(expected),
  );

it('keeps a stack trace whole across a restart in its middle', async () => {
  const path = logFile('', 'dalamud.log');
  let follower = await startFollowing(following(path));
  appendFileSync(path, `${record('a')}${record('b', 'ERR')}System.Exception: boom\n   at Sh`);
  await expectMessages(follower, ['a']);
  follower = await follower.restart(() => appendFileSync(path, 'op.Buy()\n'));
  await expectMessages(follower, ['a', 'b']);
  expect((await follower.all({ minLevel: 'error' }))[0].data.detail).toBe('System.Exception: boom\n   at Shop.Buy()');
});

it("reads a folder's live logs at once, but its stray text only if match names it", async () => {
  const folder = scratchFolder();
  const [open, matching] = [
    await startFollowing(following(folder)),
    await startFollowing(following(folder, { match: '*.txt' })),
  ];
  writeFileSync(join(folder, 'readme.txt'), 'stray\n');
  for (const [file, message] of ['1a', '2b', '1c', '2d']) appendFileSync(join(folder, `${file}.log`), record(message));
  await expectMessages(matching, ['stray']);
  await expectMessages(open, ['a', 'b', 'c', 'd']);
});

it('is down, with the reason, while it can read nothing', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'server.log'), 'Starting\n');
  const { call } = await startFollowing(following(folder));
  await eventually(async () =>
    expect((await call('recorder_status')).sources).toMatchObject([
      { connected: false, lastError: expect.stringMatching(/server\.log.*"match"/) },
    ]),
  );
});

it.each([1, 9.5, -5])('does not put a line in the future when its local time is %f hours off', async (hours) => {
  const path = logFile('', 'latest.log');
  const follower = await startFollowing(following(path));
  await eventually(async () => expect((await follower.call('recorder_status')).sources[0].connected).toBe(true));
  const writtenAt = Date.now();
  appendFileSync(path, `[${new Date(writtenAt + hours * 3_600_000).toISOString().slice(11, 19)}] [main/INFO]: a\n`);
  await expectMessages(follower, ['a']);
  expect(Math.abs((await follower.all({ types: ['log'] }))[0].timestamp - writtenAt)).toBeLessThan(1000);
});
