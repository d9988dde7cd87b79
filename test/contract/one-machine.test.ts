import { expect, it } from 'vitest';
import { SHIPPED_MAIN, spawnRecorder } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';
import { describePromises } from './promises.js';

describePromises(() => ({}));

it('loads no NATS code on one machine', async () => {
  const recorder = await spawnRecorder(scratchFolder(), [], { main: SHIPPED_MAIN, env: { NODE_DEBUG: 'module' } });
  const { stderr } = await recorder.stop();
  expect([stderr.includes('better-sqlite3'), stderr.includes('@nats-io')]).toEqual([true, false]);
});
