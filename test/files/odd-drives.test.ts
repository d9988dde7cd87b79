// What Windows and network drives answer, played on whatever system runs the tests.
import fs, { appendFileSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { beforeEach, expect, it, vi } from 'vitest';
import { eventually, scratchFolder, startServer } from '../support/harness.js';

const refused = new Set();

// A mock of the module would not reach the source that an earlier test file has already loaded.
beforeEach(() => {
  const { statSync } = fs;
  const spy = vi.spyOn(fs, 'statSync').mockImplementation((path, options) => {
    if (String(path).endsWith('.protected') || refused.has(path))
      throw Object.assign(new Error('not permitted'), { code: 'EPERM' });
    const stats = statSync(path, options);
    return stats && String(path).endsWith('.unnumbered') ? Object.assign(stats, { ino: 0n }) : stats;
  });
  syncBuiltinESMExports();
  return () => {
    spy.mockRestore();
    syncBuiltinESMExports();
  };
});

const line = (n) => `${JSON.stringify({ type: 'note', data: { n } })}\n`;

async function follow(path) {
  const { all, warnings } = await startServer({ connectors: [{ type: 'file', path, pollMs: 20 }] });
  const expectNumbers = (numbers) =>
    eventually(async () => expect((await all({ types: ['note'] })).map(({ data }) => data.n)).toEqual(numbers));
  return { warnings, expectNumbers };
}

it('tells logs apart on a drive that numbers every file 0', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'a.unnumbered'), line(1));
  const { expectNumbers } = await follow(folder);
  await expectNumbers([1]);
  writeFileSync(join(folder, 'b.unnumbered'), line(2));
  await expectNumbers([1, 2]);
});

it('follows a log beside files that it may not look at, and warns of each once', async () => {
  const folder = scratchFolder();
  for (const name of ['a.protected', 'b.protected', 'c.log']) writeFileSync(join(folder, name), line(1));
  const { expectNumbers, warnings } = await follow(folder);
  await expectNumbers([1]);
  appendFileSync(join(folder, 'c.log'), line(2));
  await expectNumbers([1, 2]);
  expect(warnings).toEqual(['file: a.protected: not permitted', 'file: b.protected: not permitted']);
});

it('does not take an old log for news because it was out of sight for a while', async () => {
  const folder = scratchFolder();
  const [old, newest] = ['a.log', 'b.log'].map((name) => join(folder, name));
  writeFileSync(old, line(1));
  writeFileSync(newest, line(2));
  refused.add(old);
  const { expectNumbers } = await follow(folder);
  await expectNumbers([2]);
  refused.clear();
  appendFileSync(newest, line(3));
  await expectNumbers([2, 3]);
  writeFileSync(join(folder, 'c.log'), line(4));
  await expectNumbers([2, 3, 4]);

  refused.add(old);
  writeFileSync(join(folder, 'd.log'), line(5));
  await expectNumbers([2, 3, 4, 5]);
  refused.clear();
  writeFileSync(join(folder, 'e.log'), line(6));
  await expectNumbers([2, 3, 4, 5, 6]);
});
