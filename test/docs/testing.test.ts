import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Consumer } from '../../src/client/index.js';
import { runCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { scratchFolder, startServer } from '../support/harness.js';
import { asPattern, blocksOf } from './pages.js';

const PAGE = 'docs/testing.md';

it('takes a reader from afterlog run to the failing step, which the fix then meets', async () => {
  const [folder, data] = [scratchFolder(), scratchFolder()];
  const [expectation] = blocksOf(PAGE, 'json');
  writeFileSync(join(folder, 'paid.json'), expectation);
  const codes = [];
  for (const block of blocksOf(PAGE, 'console')) {
    const [command, ...shown] = block.split('\n');
    const words = command.match(/'.*?'|\S+/g).slice(2);
    const args = words.map((word) => (word === 'paid.json' ? join(folder, word) : word.replaceAll("'", '')));
    const { code, stdout, stderr } = await (args[0] === 'run' ? runCommand : runInProcess)(['--data', data, ...args]);
    expect(stderr).toBe('');
    expect(stdout).toMatch(asPattern(shown.join('\n')));
    codes.push(code);
  }
  expect(codes).toEqual([0, 1, 0]);

  const { url } = await startServer({}, data);
  const fixed = join(folder, 'shop.mjs');
  writeFileSync(fixed, readFileSync('docs/examples/shop.mjs', 'utf8').replace('gold > PRICES', 'gold >= PRICES'));
  await runCommand(['run', '--data', data, '--name', 'second', '--', process.execPath, fixed]);
  const result = await new Consumer({ url }).expect({ ...JSON.parse(expectation), mark: 'second' });
  expect(result).toMatchObject({ verdict: 'met', met: 3 });
});
