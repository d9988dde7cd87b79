import type { Command } from 'commander';

export function stdioCommand(program: Command): void {
  program.command('stdio');
}
