import type { Command } from 'commander';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { wholeNumber } from '../options.js';
import { print, printJson, table } from '../terminal.js';

export function auditCommand(program: Command): void {
  program
    .command('audit')
    .description('show recent changes, asks and refusals, newest first')
    .option('-n, --lines <count>', 'how many; 0 for all', wholeNumber, 50)
    .option('--json', 'print them as JSON')
    .action(({ lines, json }: { lines: number; json?: boolean }, command: Command) =>
      withAccess(configOptionsOf(command), async (access) => {
        const { entries } = await access.owner('audit', { count: lines || Number.MAX_SAFE_INTEGER });
        if (json) return printJson({ entries });
        const rows = entries.map(({ at, actor, action, target, times, detail }) => [
          new Date(at).toISOString(),
          actor,
          action,
          target,
          times,
          detail,
        ]);
        await print(
          rows.length > 0 ? table(['Time', 'Who', 'What', 'Target', 'Times', 'Detail'], rows) : 'Nothing yet.',
        );
      }),
    );
}
