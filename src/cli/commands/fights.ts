import type { Command } from 'commander';

export function fightsCommand(program: Command): void {
  program.command('fights');
}
