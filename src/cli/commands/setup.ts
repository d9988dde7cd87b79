import type { Command } from 'commander';

export function setupCommand(program: Command): void {
  program.command('setup');
}
