import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { openRecorder } from '../support/harness.js';

it('exports a fight though an old export cannot be removed, and removes the others', async () => {
  const { push, call, data } = await openRecorder();
  await push([...simulateRaid({ startAt: Date.now() - 600_000, pulls: 1, pullMs: 10_000 })]);
  const old = (n) => join(data, 'exports', `combat-${String(n).padStart(32, '0')}.ndjson`);
  // A folder stands in for a file that is open in another program on Windows.
  mkdirSync(old(0), { recursive: true });
  for (let n = 1; n <= 10; n++) writeFileSync(old(n), '');
  for (let n = 0; n <= 10; n++) utimesSync(old(n), n + 1, n + 1);
  const { path } = await call('combat_recording_export');
  expect([path, old(0), old(1), old(2)].map((file) => existsSync(file))).toEqual([true, true, false, true]);
  expect(readdirSync(join(data, 'exports'))).toHaveLength(11);
});
