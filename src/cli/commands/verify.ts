import type { Command } from 'commander';
import { HOW_TO_RESCUE } from '../../common/errors.js';
import { existingConfigOptionsOf } from '../data-directory.js';
import { withIntactData } from '../intact-data.js';
import { complain, inform, plural, print, printJson } from '../terminal.js';

export function verifyCommand(program: Command): void {
  program
    .command('verify')
    .description('check every chunk and archive')
    .option('--json', 'print the result as JSON')
    .action(({ json }: { json?: boolean }, command: Command) =>
      withIntactData(existingConfigOptionsOf(command), async (access, damage) => {
        const result = await access.owner('verify', {});
        const { events, chunks, archiveParts } = result;
        const problems = [...damage, ...result.problems];
        const checked = `Checked ${plural(chunks, 'chunk')} and ${plural(archiveParts, 'archive part')}`;
        if (json) await printJson({ ok: problems.length === 0, ...result, problems });
        else await print(`${checked}: ${plural(events, 'event')} intact, ${plural(problems.length, 'problem')}.`);
        for (const problem of problems) inform(problem);
        if (problems.length > 0)
          complain(`The store is damaged. ${events > 0 ? HOW_TO_RESCUE : 'No event is intact: restore a backup.'}`);
      }),
    );
}
