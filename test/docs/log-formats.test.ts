import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { scratchFolder } from '../support/harness.js';
import { asPattern, blocksOf } from './pages.js';

const blocks = (language) => blocksOf('docs/log-formats.md', language);

it("takes a reader from an unknown game's log to its fights", async () => {
  const [folder, data] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(folder, 'delve.log'), blocks('text')[0]);
  writeFileSync(join(folder, 'delve.json'), blocks('json')[0]);
  async function runAsShown(block) {
    for (const step of block.split(/^\$ afterlog /m).slice(1)) {
      const [command, ...shown] = step.split('\n');
      const args = command.split(' ').map((arg) => (arg.startsWith('delve.') ? join(folder, arg) : arg));
      const { code, stdout, stderr } = await runInProcess([...args, '--data', data]);
      expect([code, stderr]).toEqual([0, '']);
      expect(stdout.replace(join(folder, 'delve.log'), 'delve.log')).toMatch(asPattern(shown.join('\n')));
    }
  }

  const [withDraft, withFormatSaved] = blocks('console');
  await runAsShown(withDraft);
  mkdirSync(join(data, 'formats'));
  copyFileSync(join(folder, 'delve.json'), join(data, 'formats', 'delve.json'));
  await runAsShown(withFormatSaved);
});
