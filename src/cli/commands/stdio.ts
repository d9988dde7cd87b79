import type { Command } from 'commander';
import { bridgeStdio } from '../bridge/stdio.js';
import { configOptionsOf } from '../data-directory.js';

export function stdioCommand(program: Command): void {
  program
    .command('stdio')
    .description('serve MCP on standard input and output, through the running recorder or one that it starts')
    .option('--no-start', 'wait for a recorder instead of starting one')
    .action(async ({ start }: { start: boolean }, command: Command) => {
      await bridgeStdio(configOptionsOf(command), { mayStart: start });
    });
}
