import type { Command } from 'commander';
import { existingConfigOptionsOf, withAccess } from '../data-directory.js';
import { complain, inform, plural, print, printJson } from '../terminal.js';

export function verifyCommand(program: Command): void {
  program
    .command('verify')
    .description('check every chunk and archive')
    .option('--json', 'print the result as JSON')
    .action(({ json }: { json?: boolean }, command: Command) =>
      withAccess(existingConfigOptionsOf(command), async (access) => {
        const result = await access.owner('verify', {});
        const { events, chunks, archiveParts, problems } = result;
        const checked = `Checked ${plural(chunks, 'chunk')} and ${plural(archiveParts, 'archive part')}`;
        if (json) await printJson({ ok: problems.length === 0, ...result });
        else await print(`${checked}: ${plural(events, 'event')} intact, ${plural(problems.length, 'problem')}.`);
        for (const problem of problems) inform(problem);
        if (problems.length > 0) complain('The store is damaged; all that is not named above can still be read.');
      }),
    );
}
