import type { Command } from 'commander';
import { configOptionsOf } from '../place.js';

export function stdioCommand(program: Command): void {
  program
    .command('stdio')
    .description('serve MCP on standard input and output, through the running recorder or one that it starts')
    .option('--no-start', 'wait for a recorder instead of starting one')
    .action(async ({ start }: { start: boolean }, command: Command) => {
      // Loaded here, so that other commands start without the MCP SDK.
      const { bridgeStdio } = await import('../bridge/stdio.js');
      await bridgeStdio(configOptionsOf(command), { mayStart: start });
    });
}
