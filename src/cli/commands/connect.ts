import type { Command } from 'commander';

export function connectCommand(program: Command): void {
  program.command('connect');
}
