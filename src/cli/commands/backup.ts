import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatBytes } from '../../common/text.js';
import { existingConfigOptionsOf, withAccess } from '../data-directory.js';
import { print } from '../terminal.js';

export function backupCommand(program: Command): void {
  program
    .command('backup')
    .description('make a consistent copy, even while recording')
    .argument('<folder>', 'a new or empty folder, which --data can then open')
    .action((folder: string, _: unknown, command: Command) =>
      withAccess(existingConfigOptionsOf(command), async (access) => {
        const { directory, bytes } = await access.owner('backup', { directory: resolve(folder) });
        await print(`Copied ${formatBytes(bytes)} to ${directory}`);
      }),
    );
}
